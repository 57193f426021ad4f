package gcmonitor

import (
	"fmt"
	"slices"
	"sync"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/dashboard"
	"example.com/gctools/internal/vendorfmt"
	"example.com/gctools/telemetry"
)

// A printer writes snapshots in the format that the flags choose.
type printer struct {
	c       *urfave.Context
	columns []vendorfmt.Column
	printed bool
	noted   map[string]bool // the hosts of which stderr has been told
}

func newPrinter(c *urfave.Context) (p *printer, err error) {
	p = &printer{c: c, noted: map[string]bool{}}
	if c.IsSet("fields") {
		if p.columns, err = vendorfmt.ParseColumns(c.String("fields")); err != nil {
			return nil, cli.ExitUsage.Errorf("%w", err)
		}
	}
	return p, nil
}

// print writes one snapshot of the named host. A table gets the heading, if there is one.
func (p *printer) print(host, heading string, s *telemetry.Snapshot) error {
	c, out, first := p.c, p.c.App.Writer, !p.printed
	p.printed = true
	p.note(host, s)
	switch {
	case c.Bool("json"):
		return vendorfmt.JSON(out, s)
	case c.Bool("csv-output"):
		return vendorfmt.CSV(out, s, p.columns, first && !c.Bool("no-headers"))
	case heading != "":
		fmt.Fprintln(out, heading)
	}
	if p.columns != nil {
		return vendorfmt.ColumnTable(out, s, p.columns)
	}
	return vendorfmt.Tables(out, s, !c.Bool("no-card-info"))
}

func (p *printer) note(host string, s *telemetry.Snapshot) {
	if p.noted[host] {
		return
	}
	p.noted[host] = true
	cli.NoteHost(p.c, s)
	if p.c.Bool("all-partitions") && len(s.Devices) > 0 && s.Devices[0].Partition != "" {
		cli.Note(p.c, "only the active partition is shown; the SDK's gc-monitor shows the others")
	}
}

// follow prints what the hosts answer, or only records it. A host that does not answer and a disk that is
// full may both recover, so it goes on, and fails at the end.
func (p *printer) follow(w *watcher) error {
	c, names := p.c, w.names()
	quiet := c.IsSet("record") && !c.Bool("once") && !slices.ContainsFunc(formatFlags, c.IsSet)
	count := 1
	if c.IsSet("count") || !c.Bool("once") && (c.IsSet("interval") || quiet) {
		count = c.Int("count")
	}
	if quiet && count == forever {
		cli.Note(c, "recording to %s every %v until stopped", c.String("record"), w.interval)
	}

	var outcome error
	notRecording := false
	silent := make([]bool, len(names))
	take := func(answer dashboard.Answer) error {
		name, wasSilent := names[answer.Host], silent[answer.Host]
		if silent[answer.Host] = answer.Err != nil; answer.Err != nil {
			if outcome = cli.ExitFailed; !wasSilent {
				cli.Note(c, "%s: %v", name, answer.Err)
			}
			return nil
		}
		if failing := answer.RecordErr != nil; failing && !notRecording {
			outcome, notRecording = cli.ExitFailed, true
			cli.Note(c, "%v", answer.RecordErr)
		} else if !failing && notRecording {
			notRecording = false
			cli.Note(c, "recording again")
		}
		if quiet {
			p.note(name, answer.Snapshot)
			return nil
		} else if len(names) > 1 {
			return p.print(name, "Host "+name, answer.Snapshot)
		}
		return p.print(name, "", answer.Snapshot)
	}

	var mu sync.Mutex
	answered := 0
	waiting := make([]*dashboard.Answer, len(names))
	err := w.watch(c.Context, count, func(answer dashboard.Answer) error {
		mu.Lock()
		defer mu.Unlock()
		if count != 1 {
			answered++
			return take(answer)
		}
		// One round comes in the order of the hosts.
		for waiting[answer.Host] = &answer; answered < len(names) && waiting[answered] != nil; answered++ {
			if err := take(*waiting[answered]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	} else if answered == 0 || count == 1 && answered < len(names) { // later, an interrupt is the way to stop
		return c.Err()
	}
	return outcome
}
