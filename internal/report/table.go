package report

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Table is a list in the manner of kubectl get.
type Table struct {
	// Columns are the fields of each row, by their JSON names. Those after the first Narrow show only with -o wide.
	Columns []string
	Narrow  int
	Rows    []Row
}

// Row has a value for each column.
type Row []any

// TableFormats lists the formats, the default first.
func TableFormats() []string { return []string{"table", "wide", "name", "json", "yaml"} }

// Print prints the table in one of TableFormats.
func (t Table) Print(format string) ([]byte, error) {
	switch format {
	case "json":
		return JSON(t.records())
	case "yaml":
		return YAML(t.records())
	case "name":
		var out []byte
		for _, row := range t.Rows {
			out = fmt.Appendln(out, cell(row[slices.Index(t.Columns, "name")]))
		}
		return out, nil
	}
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	header := Row{}
	for _, column := range t.Columns {
		header = append(header, strings.ToUpper(regexp.MustCompile(`[A-Z]`).ReplaceAllString(column, "-$0")))
	}
	// With one cluster, its name on every row says nothing.
	first := 0
	if format != "wide" && t.Columns[0] == "cluster" && !slices.ContainsFunc(t.Rows, func(row Row) bool { return row[0] != t.Rows[0][0] }) {
		first = 1
	}
	for _, row := range append([]Row{header}, t.Rows...) {
		if format != "wide" {
			row = row[first:t.Narrow]
		}
		var cells []string
		for _, value := range row {
			cells = append(cells, cmp.Or(cell(value), "-"))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	err := columns.Flush()
	return out.Bytes(), err
}

func cell(value any) string {
	if list, ok := value.([]string); ok {
		value = strings.Join(list, ",")
	}
	return strings.ReplaceAll(manifest.Printable(fmt.Sprint(value)), "\t", " ")
}

func (t Table) records() []map[string]any {
	records := []map[string]any{}
	for _, row := range t.Rows {
		record := map[string]any{}
		for i, column := range t.Columns {
			record[column] = row[i]
		}
		records = append(records, record)
	}
	return records
}
