package gcmonitor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/view/dashboard"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/vendorfmt"
	"example.com/gctools/telemetry"
)

// A printer writes snapshots in the format that the flags choose.
type printer struct {
	c          *urfave.Context
	out        io.Writer
	fields     []string           // nil without -f
	csvColumns []vendorfmt.Column // chosen for the first snapshot, so that every row fits the headings
	selection  *fleet.Selection   // nil without -d
	serials    []string           // those of -d
	oneHost    bool               // no other host could have an IPU of -d
	printed    bool
	noted      map[string]string // the last SDK error of each host whose notes have been printed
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
		names, err := fields.Choose(c.String("fields"))
		if err != nil {
			return nil, cli.ExitUsage.Errorf("%w", err)
		}
		p.fields = names
	}
	list, err := cli.Devices(c)
	if list != "" {
		p.selection = fleet.NewSelection(list)
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if devicemgr.IsSerial(item) {
			p.serials = append(p.serials, item)
		}
	}
	return p, err
}

// lacksSerials reports whether a card of -d is not in a snapshot, but may be one of its unknown cards.
func (p *printer) lacksSerials(s *telemetry.Snapshot) bool {
	isMissing := func(serial string) bool {
		_, err := s.Select(serial)
		return err != nil
	}
	isUnknown := func(d devicemgr.Device) bool { return s.SerialOf(&d) == "" }
	return slices.ContainsFunc(p.serials, isMissing) && slices.ContainsFunc(s.Devices, isUnknown)
}

// checkSelection returns an error if -d names an IPU that no host so far has had.
func (p *printer) checkSelection() error {
	if p.selection == nil {
		return nil
	}
	return p.selection.Err()
}

// print writes one snapshot of the named host, unless -d chooses none of its IPUs. A table gets the heading, if there
// is one.
func (p *printer) print(host, heading string, s *telemetry.Snapshot) (shown bool, err error) {
	if p.selection != nil {
		s = s.Only(p.selection.From(host, s))
		if err := p.selection.Err(); err != nil && p.oneHost {
			return false, err
		}
		if len(s.Devices) == 0 {
			return false, nil
		}
	}
	p.note(host, s)
	err = p.write(heading, s)
	p.printed = true
	return true, err
}

func (p *printer) write(heading string, s *telemetry.Snapshot) error {
	c := p.c
	withHeaders := !c.Bool("no-headers")
	switch {
	case c.Bool("json"):
		return vendorfmt.JSON(p.out, s)
	case c.Bool("csv"):
		if !p.printed {
			p.csvColumns = vendorfmt.Columns(&s.Host, p.fields)
		}
		return vendorfmt.CSV(p.out, s, p.csvColumns, withHeaders && !p.printed)
	case p.fields != nil && !withHeaders:
		return vendorfmt.ColumnRows(p.out, s, p.fields)
	case heading != "":
		fmt.Fprintln(p.out, heading)
	}
	err := p.writeTables(s, withHeaders)
	if old := fields.WhyOld(s); err == nil && old != "" && withHeaders {
		_, err = fmt.Fprintln(p.out, old)
	}
	return err
}

func (p *printer) writeTables(s *telemetry.Snapshot, withHeaders bool) error {
	if p.fields != nil {
		return vendorfmt.ColumnTable(p.out, s, p.fields)
	}
	return vendorfmt.Tables(p.out, s, vendorfmt.TableOptions{NoCards: p.c.Bool("no-card-info"), NoHeaders: !withHeaders})
}

func (p *printer) note(host string, s *telemetry.Snapshot) {
	lastSDKError, noted := p.noted[host]
	p.noted[host] = s.SDKError()
	if noted {
		if lastSDKError == "" && s.SDKError() != "" {
			cli.NoteFindingsOf(p.c, host, &s.Host)
		}
		return
	}
	if s.Simulated && host == s.HostName {
		cli.NoteSimulated(p.c, host)
	} else if s.Simulated {
		cli.Note(p.c, "%s: simulated host %s", host, s.HostName)
	}
	cli.NoteFindingsOf(p.c, host, &s.Host)
	if p.c.Bool("all-partitions") && !s.AllPartitions && len(s.Devices) > 0 && s.Devices[0].Partition != "" {
		cli.Note(p.c, "%s: only the partition %s was watched there", host, s.Devices[0].Partition)
	}
	isTableOfThisHost := !slices.ContainsFunc([]string{"json", "csv", "host", "hosts-file", "replay"}, p.c.IsSet)
	if access := devicemgr.DescribeAccess(s.Devices); access != "" && isTableOfThisHost {
		cli.Note(p.c, "%s", access)
	}
}

// follow prints the hosts' answers, or only records them. An unreachable host or a full disk may recover, so follow
// continues after those, and returns a failure at the end.
func (p *printer) follow(w *watcher) error {
	c := p.c
	names := w.names()
	p.oneHost = len(names) == 1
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
	heard := map[int]bool{}
	handle := func(answer dashboard.Answer) error {
		heard[answer.Host] = true
		name := hostOf(names[answer.Host], answer).Label()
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
		heading := ""
		if len(names) > 1 {
			heading = "Host " + names[answer.Host]
		}
		shown, err := p.print(name, heading, answer.Snapshot)
		if lacking := cli.RequireSDK(&answer.Snapshot.Host); shown && lacking != nil && outcome == nil {
			outcome = fmt.Errorf("%s: %w", name, lacking)
		}
		if err == nil && len(heard) == len(names) {
			return p.checkSelection()
		}
		return err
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
	return cmp.Or(p.checkSelection(), outcome)
}
