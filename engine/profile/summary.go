package profile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"example.com/gctools/engine"
	"example.com/gctools/tileasm"
)

// maxSummaryRows is how many compute sets, copies, streams and functions the summary lists.
const maxSummaryRows = 10

// share is one of the four things that the chips do, and its part of a run.
type share struct {
	Kind, Label string
	Cycles      int64
}

func shares(c engine.Cycles) []share {
	return []share{
		{"compute", "compute", c.Compute}, {"exchange", "exchange", c.Exchange},
		{"sync", "sync", c.Sync}, {"stream", "stream copies", c.Stream},
	}
}

// WriteSummary prints the profile's main figures.
func (p *Profile) WriteSummary(w io.Writer) error {
	x := &p.Execution
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Simulated run on %d x %s: %s cycles\n", p.Graph.IPUs, p.Graph.Target, commas(x.TotalCycles))
	for _, run := range x.Runs {
		if run.Stopped {
			fmt.Fprintf(out, "Program %s stopped before its end\n", run.Program)
		}
	}
	for _, returns := range x.FalseReturns {
		fmt.Fprintf(out, "Note: %v\n", returns)
	}
	fmt.Fprintf(out, "Estimated time %s at %s, estimated energy %s\n\n",
		withSIPrefix(x.EstimatedSeconds, "s"), withSIPrefix(x.ClockHertz, "Hz"), withSIPrefix(x.EstimatedJoules, "J"))

	activities := table{{"Activity", "cycles", "share"}}
	for _, s := range shares(x.Cycles) {
		activities = append(activities, []string{s.Label, commas(s.Cycles), percent(s.Cycles, x.TotalCycles)})
	}
	for _, t := range slices.Concat([]table{activities}, p.tables()) {
		t.write(out)
	}

	if x.Balance.Tiles > 0 {
		fmt.Fprintf(out, "Tile balance: %s over the %s of %s tiles that computed; the busiest is tile %d\n",
			ratio(x.Balance.Ratio), commas(x.Balance.Tiles), commas(len(x.TileCycles)), x.Balance.BusiestTile)
		fmt.Fprintf(out, "Workers busy: %.1f of %d on a tile that is computing\n",
			x.WorkerUse*tileasm.Workers, tileasm.Workers)
	}
	writeFullestTile(out, p.Graph)
	fmt.Fprintln(out, "\nCycles of compute are counted by the simulator; exchange, sync and stream copies are estimates.")
	return out.Flush()
}

// tables returns the tables of the summary and the web page. It leaves out empty ones.
func (p *Profile) tables() []table {
	x := &p.Execution
	sets := table{{"Compute set", "runs", "compute", "exchange", "sync", "share", "tiles", "balance"}}
	for _, s := range x.ComputeSets {
		sets = append(sets, []string{
			s.Name, commas(s.Runs), commas(s.Cycles.Compute), commas(s.Cycles.Exchange), commas(s.Cycles.Sync),
			percent(s.Cycles.Total(), x.TotalCycles), commas(s.Balance.Tiles), ratio(s.Balance.Ratio),
		})
	}
	moves := func(title string, totals []Total) table {
		t := table{{title, "runs", "bytes", "cycles", "sync", "share"}}
		for _, total := range totals {
			t = append(t, []string{
				total.Name, commas(total.Runs), commas(total.Bytes), commas(total.Cycles.Exchange + total.Cycles.Stream),
				commas(total.Cycles.Sync), percent(total.Cycles.Total(), x.TotalCycles),
			})
		}
		return t
	}
	functions := table{{"Function", "worker cycles", "share"}}
	all := p.workerCycles()
	for _, f := range x.Functions {
		functions = append(functions, []string{truncate(f.Name, 70), commas(f.Cycles), percent(f.Cycles, all)})
	}
	return slices.DeleteFunc([]table{sets, moves("Copy", x.Copies), moves("Stream", x.Streams), functions},
		func(t table) bool { return len(t) == 1 })
}

// table is a heading and rows: a name, and then numbers.
type table [][]string

func (t table) write(out *tabwriter.Writer) {
	shown := t[:min(len(t), 1+maxSummaryRows)]
	widths := make([]int, len(t[0]))
	for _, row := range shown {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for n, row := range shown {
		if n > 0 {
			fmt.Fprint(out, "  ")
		}
		fmt.Fprint(out, row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(out, "\t%*s", widths[i], row[i])
		}
		fmt.Fprintln(out)
	}
	if len(t) > len(shown) {
		fmt.Fprintf(out, "  and %d more\n", len(t)-len(shown))
	}
	fmt.Fprintln(out)
}

func ratio(value float64) string { return fmt.Sprintf("%.1f%%", 100*value) }

// withSIPrefix writes a quantity with three digits and an SI prefix.
func withSIPrefix(value float64, unit string) string {
	prefixes := []string{"n", "µ", "m", "", "k", "M", "G"}
	step := 0
	if value > 0 {
		step = min(max(int(math.Floor(math.Log10(value/0.9995)/3)), -3), 3) // 999.5 rounds to the next prefix
	}
	return fmt.Sprintf("%.3g %s%s", value/math.Pow10(3*step), prefixes[step+3], unit)
}

func truncate(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}
