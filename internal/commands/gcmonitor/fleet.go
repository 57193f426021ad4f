package gcmonitor

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/view/dashboard"
	"example.com/gctools/telemetry"
)

// fleetVersion is the version of the JSON of --summary and --health. Keys may be added within a version.
const fleetVersion = 1

func wantsFleet(c *urfave.Context) bool { return c.Bool("summary") || c.Bool("health") }

// printWatchedFleet is --summary or --health of this host, or of the hosts that are named. It asks all at once.
func (p *printer) printWatchedFleet(w *watcher) error {
	const fewerCollections = 400 // every snapshot is kept until the end, so a collection frees little
	debug.SetGCPercent(fewerCollections)
	names := w.names()
	answers := make([]dashboard.Answer, len(names))
	err := w.watch(p.c.Context, 1, func(answer dashboard.Answer) error {
		answers[answer.Host] = answer
		return nil
	})
	if empty, ok := errors.AsType[*noIPUsError](err); ok && cli.HasHealthWithoutIPUs(&empty.snapshot.Host) {
		answers[0].Snapshot = empty.snapshot
		err = nil
	}
	if err := cmp.Or(err, p.c.Err()); err != nil {
		return err
	}

	var recordErr error
	hosts := make([]fleet.Host, len(names))
	for i, answer := range answers {
		hosts[i] = hostOf(names[i], answer)
		recordErr = cmp.Or(recordErr, answer.RecordErr)
	}
	return errors.Join(p.printFleet(hosts), recordErr)
}

// hostOf gives the local host, whose name is "", the name in its snapshot.
func hostOf(name string, answer dashboard.Answer) fleet.Host {
	if name == "" {
		name = answer.Snapshot.HostName
	}
	return fleet.Host{Name: name, Snapshot: answer.Snapshot, Err: answer.Err}
}

// printRecordedFleet is --summary or --health at the end of a clip.
func (p *printer) printRecordedFleet(part clip) error {
	last := part.file.Last
	if !p.c.IsSet("replay") { // the history has only one host
		return p.printFleet([]fleet.Host{{Name: last.HostName, Snapshot: last.Snapshot}})
	}
	stream := part.file.Stream(part.offset)
	snapshots := func(yield func(*telemetry.Snapshot) bool) {
		for entry := range stream.All() {
			if p.c.Err() != nil || !yield(entry.Snapshot) {
				return
			}
		}
	}
	hosts := fleet.AtEnd(snapshots, last.HostName)
	noteDamage(p.c, stream)
	if err := cmp.Or(stream.Err(), p.c.Err()); err != nil {
		return err
	}
	return p.printFleet(hosts)
}

func (p *printer) printFleet(hosts []fleet.Host) error {
	for i := range hosts {
		host := &hosts[i]
		if host.Snapshot == nil {
			continue
		}
		cli.NoteSDKWarningOf(p.c, host.Label(), &host.Snapshot.Host)
		if p.selection != nil {
			host.Whole = host.Snapshot
			host.Snapshot = host.Whole.Only(p.selection.From(host.Label(), host.Whole))
		}
	}
	if err := p.checkSelection(); err != nil {
		noteHosts(p.c, hosts, "unreachable", isUnreachable) // the IPU may be on one of these
		return err
	}
	shown := slices.DeleteFunc(slices.Clone(hosts), fleet.Host.IsLeftOut)
	if p.c.Bool("health") {
		return printHealth(p.c, shown)
	}
	return printSummary(p.c, shown, fleet.Summarize(hosts))
}

func isUnreachable(host fleet.Host) bool { return host.Err != nil }

// noteHosts names the hosts that match in one line, as in "simulated host ipu-01" or "simulated hosts a, b".
func noteHosts(c *urfave.Context, hosts []fleet.Host, adjective string, matches func(fleet.Host) bool) {
	var names []string
	for _, host := range hosts {
		if matches(host) {
			names = append(names, host.Name)
		}
	}
	if len(names) == 1 {
		cli.Note(c, "%s host %s", adjective, names[0])
	} else if len(names) > 1 {
		cli.Note(c, "%s hosts %s", adjective, strings.Join(names, ", "))
	}
}
