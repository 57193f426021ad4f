package gcrun

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/words"
	"example.com/gctools/tileasm"
	"example.com/gctools/tileasm/inspect"
)

// printable makes a listing's text safe for one cell or line. Unlike driver.Printable it keeps the whole of it, since
// C++ names are long, and a remark ends with its advice.
func printable(text string) string {
	return strings.Map(driver.PrintableRune, strings.ReplaceAll(text, "\t", " "))
}

func printReport(out io.Writer, report *inspect.Report) error {
	w := bufio.NewWriterSize(out, 64<<10) // Flush reports the first write error
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	loops := 0
	verdicts := make(map[inspect.Verdict]int)
	for _, function := range report.Functions {
		writeFunction(table, function)
		if err := table.Flush(); err != nil {
			return err
		}
		for remark := range function.AllRemarks() {
			fmt.Fprintln(w, printable(remark.String()))
			verdicts[remark.Verdict]++
		}
		fmt.Fprintln(w)
		loops += len(function.Loops)
	}
	fmt.Fprintf(w, "%s: %s, %s; %d missed, %d applied", printable(report.File),
		words.Count(len(report.Functions), "function"), words.Count(loops, "loop"),
		verdicts[inspect.Missed], verdicts[inspect.Applied])
	if len(report.Errors) > 0 {
		fmt.Fprintf(w, "; %s", words.Count(len(report.Errors), "error"))
	}
	fmt.Fprintln(w)
	return w.Flush()
}

func writeFunction(w io.Writer, function *inspect.Function) {
	context := ""
	if function.Supervisor {
		context = ", supervisor code"
	}
	fmt.Fprintf(w, "%s: stack %d bytes%s\n", printable(function.Name), function.StackBytes, context)
	fmt.Fprintln(w, "  PART\tLINE\tISSUES/ITER\tINSTRUCTIONS\tWIDTH\tLOADS\tSTORES\tBUNDLED\tSPILLS\tCALLS")
	row := func(part string, line int, issues string, figures []inspect.Figure) {
		cells := append(make([]string, 0, 10), "  "+part, strconv.Itoa(line), issues)
		for _, figure := range figures {
			cells = append(cells, printable(figure.Value))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	row("function", function.Line, "-", function.Counts.Figures(function.Calls))
	for _, loop := range function.Loops {
		const deepestIndent = 10
		indent := strings.Repeat("  ", min(loop.Depth, deepestIndent))
		row(indent+loopName(loop), loop.Line, loop.Issues(), loop.Counts.Figures(loop.Calls))
	}
}

func loopName(loop *inspect.Loop) string {
	name := strings.TrimSpace(fmt.Sprintf("loop %.40s", printable(loop.Label)))
	if loop.Kind != inspect.BranchLoop {
		name += " (" + string(loop.Kind) + ")"
	}
	return name
}

// printAnnotated puts comments above the lines that they are about, so what it prints is still a listing.
func printAnnotated(out io.Writer, text string, report *inspect.Report) error {
	notes := make(map[int][]string)
	summarise := func(line int, what string, figures []inspect.Figure) {
		var parts []string
		for _, figure := range figures {
			if figure.Value != "-" {
				parts = append(parts, figure.Name+" "+figure.Value)
			}
		}
		notes[line] = append(notes[line], what+": "+strings.Join(parts, ", "))
	}
	for _, function := range report.Functions {
		summarise(function.Line, "function "+function.Name, function.Figures())
		for _, loop := range function.Loops {
			summarise(loop.Line, strings.TrimSpace("loop "+loop.Label), loop.Figures())
		}
		for remark := range function.AllRemarks() {
			notes[remark.ListingLine] = append(notes[remark.ListingLine], remark.String())
		}
	}
	for _, invalid := range report.Errors {
		notes[invalid.ListingLine] = append(notes[invalid.ListingLine], invalid.String())
	}
	w := bufio.NewWriter(out)
	number := 0
	for line := range tileasm.Lines(text) {
		number++
		for _, note := range notes[number] {
			fmt.Fprintf(w, "# >>> %s\n", printable(note))
		}
		fmt.Fprintln(w, cli.PrintableLines(line))
	}
	return w.Flush()
}

func printDiff(out io.Writer, old, now *inspect.Report, asJSON bool) error {
	changes := inspect.Compare(old, now)
	if asJSON {
		return cli.PrintJSON(out, struct {
			Version int              `json:"version"`
			Old     string           `json:"old"`
			New     string           `json:"new"`
			Changes []inspect.Change `json:"changes"`
		}{inspectVersion, old.File, now.File, changes})
	}
	return cli.PrintTable(out, func(w io.Writer) {
		fmt.Fprintf(w, "--- %s\n+++ %s\n", printable(old.File), printable(now.File))
		for _, change := range changes {
			writeChange(w, change)
		}
		if len(changes) == 0 {
			fmt.Fprintln(w, "no change in any figure or remark")
		}
	})
}

func writeChange(w io.Writer, change inspect.Change) {
	what := "function"
	if change.IsLoop {
		what = "loop in"
	}
	where := fmt.Sprintf("line %d -> %d", change.OldLine, change.NewLine)
	if change.OldLine == 0 {
		where = fmt.Sprintf("added at line %d", change.NewLine)
	} else if change.NewLine == 0 {
		where = fmt.Sprintf("removed from line %d", change.OldLine)
	}
	fmt.Fprintf(w, "\n%s %s: %s\n", what, printable(change.Function), where)
	for _, figure := range change.Figures {
		if figure.Old != "" && figure.New != "" {
			fmt.Fprintf(w, "  %s\t%s -> %s\n", figure.Name, printable(figure.Old), printable(figure.New))
		} else if value := cmp.Or(figure.Old, figure.New); value != "-" {
			fmt.Fprintf(w, "  %s\t%s\n", figure.Name, printable(value))
		}
	}
	for _, remark := range change.Lost {
		fmt.Fprintln(w, "-", printable(remark.String()))
	}
	for _, remark := range change.Gained {
		fmt.Fprintln(w, "+", printable(remark.String()))
	}
}
