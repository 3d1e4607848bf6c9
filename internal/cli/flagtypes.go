package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// list takes commas or repeats. The first use replaces the default, so an empty value means none.
type list struct {
	items *[]string
	split func(string) []string
	used  bool
}

func (l *list) Type() string   { return "list" }
func (l *list) String() string { return strings.Join(*l.items, ",") }

func (l *list) Set(text string) error {
	if !l.used {
		*l.items = nil
		l.used = true
	}
	for _, item := range l.split(text) {
		if strings.TrimSpace(item) != "" {
			*l.items = append(*l.items, item)
		}
	}
	return nil
}

func listFlag(flags *pflag.FlagSet, items *[]string, name, short, usage string) {
	flags.VarP(&list{items: items, split: splitOutsideBraces}, name, short, usage)
}

// splitOutsideBraces keeps a glob such as {a,b} whole.
func splitOutsideBraces(text string) []string {
	depth := 0
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if depth > 0 {
			items[len(items)-1] += "," + item
		} else {
			items = append(items, strings.TrimSpace(item))
		}
		depth += strings.Count(item, "{") - strings.Count(item, "}")
	}
	return items
}

// splitAssignments splits only where a comma is followed by NAME=, so that a value may hold commas.
func splitAssignments(text string) []string {
	return strings.Split(regexp.MustCompile(`,([A-Za-z_]\w*=)`).ReplaceAllString(text, "\x00$1"), "\x00")
}

// negation is the --no- form of a switch.
type negation struct{ on *bool }

func (n negation) Type() string   { return "bool" }
func (n negation) String() string { return "false" }

func (n negation) Set(text string) error {
	off, err := strconv.ParseBool(text)
	*n.on = !off
	return err
}

// switchFlag adds --name and --no-name.
func switchFlag(flags *pflag.FlagSet, on *bool, name string, initial bool, usage, noUsage string) {
	flags.BoolVar(on, name, initial, usage)
	flags.VarPF(negation{on}, "no-"+name, "", noUsage).NoOptDefVal = "true"
}

// choice is one of a few words. Aliases are accepted, but not advertised.
type choice struct {
	value   *string
	allowed []string
	aliases map[string]string
}

func (c *choice) Type() string   { return "string" }
func (c *choice) String() string { return *c.value }

func (c *choice) Set(text string) error {
	text = strings.ToLower(text)
	switch {
	case c.aliases[text] != "":
		*c.value = c.aliases[text]
	case slices.Contains(c.allowed, text):
		*c.value = text
	case text != "":
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// choiceFlag's default is the first of the allowed words.
func choiceFlag(flags *pflag.FlagSet, value *string, name, short, usage string, allowed []string, aliases map[string]string) {
	*value = allowed[0]
	flags.VarP(&choice{value, allowed, aliases}, name, short, usage+": "+strings.Join(allowed, "|"))
}
