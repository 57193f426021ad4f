package main

import (
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// manPage is our own rather than the library's, which runs a description's example lines together.
func manPage(app *urfave.App) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" gctools\n.SH NAME\n%s \\- %s\n", strings.ToUpper(app.Name), roff(app.Name), roff(app.Usage))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n.nf\n%s\n.fi\n.SH DESCRIPTION\n%s", roff(app.UsageText), paragraphs(app.Description))
	fmt.Fprintf(&page, ".SH OPTIONS\n%s", manOptions(app.Flags))
	for _, command := range app.Commands {
		fmt.Fprintf(&page, ".SH %s\n%s\n%s%s", roff(strings.TrimSpace(app.Name+" "+command.Name+" "+command.ArgsUsage)),
			roff(command.Usage), paragraphs(command.Description), manOptions(command.Flags))
	}
	fmt.Fprintf(&page, `.SH EXIT STATUS
0 done, 1 failed or unhealthy, 2 wrong usage or a bad input file, 3 no such device, 4 busy,
5 not permitted or unsupported.
.SH FILES
/etc/gctools/config.yaml
.SH SEE ALSO
%s.md and the rest of the manual, in share/doc/gctools/docs.
`, roff(app.Name))
	return page.String()
}

// paragraphs reflows ordinary text, but keeps the line breaks of a paragraph that has indented lines.
func paragraphs(text string) string {
	var out strings.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			fmt.Fprintf(&out, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
		} else if paragraph != "" {
			fmt.Fprintf(&out, ".PP\n%s\n", roff(paragraph))
		}
	}
	return out.String()
}

func manOptions(flags []urfave.Flag) string {
	var out strings.Builder
	for _, o := range optionsOf(flags) {
		if o.fallback != "" {
			o.usage += " (default: " + o.fallback + ")"
		}
		fmt.Fprintf(&out, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(strings.Join(o.spellings, ", ")), roff(o.value), roff(o.usage))
	}
	return out.String()
}

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n.", "\n\\&.")

func roff(text string) string { return strings.TrimPrefix(roffEscapes.Replace("\n"+text), "\n") }
