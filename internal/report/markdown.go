package report

import (
	"bytes"
	"cmp"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
)

// defaultMarkdownBytes leaves room under GitHub's limit for a comment.
const defaultMarkdownBytes = 60_000

// HasSummary reports whether a diff has anything to say.
func HasSummary(result diff.Result) bool { return len(summarise(result)) > 0 }

// DiffComment is a diff in Markdown that is never empty, and never longer than the options allow.
func DiffComment(result diff.Result, options Options) []byte {
	const cut = "\n**The rest is in the job's log.**\n"
	text, _ := diffMarkdown(result, options) // it has no error of its own
	if len(text) > options.MaxBytes {        // only the summary is left, which has no block that a cut could leave open
		text = append(text[:bytes.LastIndexByte(text[:max(0, options.MaxBytes-len(cut))], '\n')+1], cut...)
	}
	if len(text) == 0 {
		return []byte("No object changes.\n")
	}
	return text
}

func diffMarkdown(result diff.Result, options Options) ([]byte, error) {
	summaries := summarise(result)
	if len(summaries) == 0 {
		return nil, nil
	}
	var head strings.Builder
	for _, s := range summaries {
		head.WriteString("#### " + prose(s.Title) + "\n\n")
		for _, line := range s.Lines {
			mark := ""
			if line.Warning {
				mark = ":warning: "
			}
			if strings.HasPrefix(line.Text, " ") {
				head.WriteString("  ")
			}
			head.WriteString("- " + mark + prose(line.Text) + "\n")
		}
		if len(s.Lines) > 0 {
			head.WriteString("\n")
		}
	}
	var texts []string
	for _, s := range sections(result, options.Fold) {
		texts = append(texts, collapsed(s.Action, s.Title(), painter(false).section(s)))
	}
	texts, cut := fitting(texts, bytesOf, head.Len(), cmp.Or(options.MaxBytes, defaultMarkdownBytes))
	if cut != "" {
		texts = append(texts, "\n**"+cut+".**\n")
	}
	return []byte(head.String() + strings.Join(texts, "")), nil
}

func collapsed(action, title, hunks string) string {
	// A zero-width space keeps an @ from being a mention wherever HTML is read as Markdown.
	summary := strings.ReplaceAll(html.EscapeString(action)+": <code>"+html.EscapeString(title)+"</code>", "@", "@&#8203;")
	return "<details><summary>" + summary + "</summary>\n\n" + fence("diff", hunks) + "\n</details>\n"
}

// It is compiled on first use, to keep start-up short.
var plainWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*'?|[0-9]+)\)?[,;:]?$|^->$`)
})

// prose leaves plain words as they are, and puts any other in code, where it is no markup, no link and mentions nobody.
func prose(text string) string {
	var out, run []string
	flush := func() {
		if run == nil {
			return
		}
		// The marks of the sentence stay outside.
		whole := strings.Join(run, " ")
		inner := strings.TrimLeft(whole, "(")
		core := cmp.Or(strings.TrimRight(inner, "),;:"), inner, whole)
		start := strings.Index(whole, core)
		out, run = append(out, whole[:start]+code(core)+whole[start+len(core):]), nil
	}
	for word := range strings.FieldsSeq(text) {
		startsList := len(out) == 0 && run == nil && strings.Trim(word, "0123456789") == ")"
		if plainWord().MatchString(word) && !startsList {
			flush()
			out = append(out, strings.Replace(word, "->", "→", 1))
			continue
		}
		if strings.HasPrefix(word, "(") || strings.Trim(word, "),;:") == "" {
			flush()
		}
		if run = append(run, word); strings.ContainsAny(word[len(word)-1:], "),;:") {
			flush()
		}
	}
	flush()
	return strings.Join(out, " ")
}

// ticks returns more backticks than text has in a row.
func ticks(text string, atLeast int) string {
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}

func code(text string) string {
	delimiter := ticks(text, 1)
	if len(delimiter) > 1 {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

func fence(language, text string) string {
	delimiter := ticks(text, 3)
	return delimiter + language + "\n" + text + delimiter + "\n"
}
