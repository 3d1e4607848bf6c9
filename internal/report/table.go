package report

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// TableFormats lists the formats, the default first.
func TableFormats() []string { return []string{"table", "wide", "name", "json", "yaml"} }

// ImageList prints a table of images. Programs get the bare list that existing workflows read.
func ImageList(images listing.Table, format string) ([]byte, error) {
	switch format {
	case "json":
		return JSON(listing.ImageNames(images))
	case "yaml":
		return YAML(listing.ImageNames(images))
	}
	return Table(images, format)
}

// Table prints a table in one of TableFormats.
func Table(t listing.Table, format string) ([]byte, error) {
	switch format {
	case "json":
		return JSON(records(t))
	case "yaml":
		return YAML(records(t))
	case "name":
		var out []byte
		for _, row := range t.Rows {
			out = fmt.Appendln(out, cell(row[slices.Index(t.Columns, "name")]))
		}
		return out, nil
	}
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	header := listing.Row{}
	for _, column := range t.Columns {
		header = append(header, strings.ToUpper(regexp.MustCompile(`[A-Z]`).ReplaceAllString(column, "-$0")))
	}
	// With one cluster, its name on every row says nothing.
	first := 0
	if format != "wide" && !t.NamesCluster && t.Columns[0] == "cluster" && !slices.ContainsFunc(t.Rows, func(row listing.Row) bool { return row[0] != t.Rows[0][0] }) {
		first = 1
	}
	for _, row := range append([]listing.Row{header}, t.Rows...) {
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

func records(t listing.Table) []map[string]any {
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
