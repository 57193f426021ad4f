package gcmonitor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/dashboard"
	"example.com/gctools/internal/fields"
	"example.com/gctools/internal/vendorfmt"
	"example.com/gctools/telemetry"
)

// A printer writes snapshots in the format that the flags choose.
type printer struct {
	c       *urfave.Context
	out     io.Writer
	columns []vendorfmt.Column
	printed bool
	noted   map[string]string // the last SDK error of each host whose notes have been printed
}

// A noIPUsError ends the watch of a host that has no IPUs. It carries the snapshot, because -j still prints it.
type noIPUsError struct {
	error
	snapshot *telemetry.Snapshot
}

func (e *noIPUsError) Unwrap() error { return e.error }

func newPrinter(c *urfave.Context) (*printer, error) {
	p := &printer{c: c, out: c.App.Writer, noted: map[string]string{}}
	if c.IsSet("fields") {
		columns, err := vendorfmt.ParseColumns(c.String("fields"))
		if err != nil {
			return nil, cli.ExitUsage.Errorf("%w", err)
		}
		p.columns = columns
	}
	return p, nil
}

// print writes one snapshot of the named host. A table gets the heading, if there is one.
func (p *printer) print(host, heading string, s *telemetry.Snapshot) error {
	c := p.c
	out := p.out
	first := !p.printed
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
	lastSDKError, noted := p.noted[host]
	p.noted[host] = s.SDKError()
	if noted {
		if lastSDKError == "" && s.SDKError() != "" {
			cli.NoteFindings(p.c, &s.Host)
		}
		return
	}
	cli.NoteHost(p.c, s)
	isTableOfThisHost := !slices.ContainsFunc([]string{"json", "csv-output", "host", "hosts-file", "replay"}, p.c.IsSet)
	if access := fields.DescribeAccess(s.Devices); access != "" && isTableOfThisHost {
		cli.Note(p.c, "%s", access)
	}
	if p.c.Bool("all-partitions") && len(s.Devices) > 0 && s.Devices[0].Partition != "" {
		cli.Note(p.c, "only the active partition is shown; the SDK's gc-monitor shows the others")
	}
}

// follow prints the hosts' answers, or only records them. An unreachable host or a full disk may recover, so follow
// continues after those, and returns a failure at the end.
func (p *printer) follow(w *watcher) error {
	c := p.c
	names := w.names()
	recordOnly := c.IsSet("record") && !c.Bool("once") && !slices.ContainsFunc(formatFlags, c.IsSet)
	count := 1
	if c.IsSet("count") || !c.Bool("once") && (c.IsSet("interval") || recordOnly) {
		count = c.Int("count")
	}
	if recordOnly && count == forever {
		cli.Note(c, "recording to %s every %v until stopped", c.String("record"), w.interval)
	}

	var outcome error
	notRecording := false
	unreachable := make([]bool, len(names))
	handle := func(answer dashboard.Answer) error {
		name := names[answer.Host]
		wasUnreachable := unreachable[answer.Host]
		unreachable[answer.Host] = answer.Err != nil
		if answer.Err != nil {
			outcome = cli.ExitFailed
			if !wasUnreachable {
				cli.Note(c, "%s: %v", name, answer.Err)
			}
			return nil
		}
		failing := answer.RecordErr != nil
		if failing && !notRecording {
			outcome = cli.ExitFailed
			notRecording = true
			cli.Note(c, "%v", answer.RecordErr)
		} else if !failing && notRecording {
			notRecording = false
			cli.Note(c, "recording again")
		}
		if recordOnly {
			p.note(name, answer.Snapshot)
			return nil
		}
		outcome = cmp.Or(outcome, cli.RequireSDK(&answer.Snapshot.Host))
		if len(names) > 1 {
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
			return handle(answer)
		}
		// A single round is printed in the order of the hosts.
		waiting[answer.Host] = &answer
		for answered < len(names) && waiting[answered] != nil {
			err := handle(*waiting[answered])
			if err != nil {
				return err
			}
			answered++
		}
		return nil
	})
	empty, isEmpty := errors.AsType[*noIPUsError](err)
	if isEmpty && c.Bool("json") {
		return errors.Join(err, vendorfmt.JSON(c.App.Writer, empty.snapshot))
	}
	if err != nil {
		return err
	}
	if answered == 0 || count == 1 && answered < len(names) {
		// An interrupt is an error only during the first round. After that, it is the normal way to stop.
		return c.Err()
	}
	return outcome
}
