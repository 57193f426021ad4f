package gcmonitor

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// An eventPrinter prints the events that the flags choose, one on each line, as they are found.
type eventPrinter struct {
	c      *urfave.Context
	out    *bufio.Writer
	csv    *cli.Rows // nil until the first row
	period history.Period

	// ids is nil unless -d is given. An id is compared with the id that the IPU had at the time.
	ids      map[partitionID]bool
	devices  history.Devices // the rest of -d
	unplaced history.Unplaced

	hostWidth int // the width of the column of hosts, or 0 if there is none
	printed   int
	// allPartitions gives the CSV a column for the partition.
	allPartitions bool

	// gaps are what the events lack. In JSON, each is on the line of the stored gap event at its end, or else on a
	// line of its own.
	gaps        []telemetry.Gap
	printedGaps map[string]bool
}

// A partitionID is an IPU's id. The partition is "" unless all of them were watched.
type partitionID struct {
	partition string
	id        int
}

// eventLine is an event as -j prints it. An event of the whole host has null for its id and its address.
type eventLine struct {
	Version int `json:"version"`
	telemetry.Event
	ID      *int            `json:"id"`
	Address *driver.Address `json:"address"`
	Gaps    []telemetry.Gap `json:"gaps,omitempty"`
}

func newEventPrinter(c *urfave.Context, period history.Period) *eventPrinter {
	return &eventPrinter{c: c, out: bufio.NewWriter(c.App.Writer), period: period, printedGaps: map[string]bool{}}
}

// chooseDevices reads -d. It does not look up an address, since the card may be gone, and leaves it to the caller to
// check the serials.
func (p *eventPrinter) chooseDevices(selectOnHost func(item string) ([]devicemgr.Target, error)) error {
	list, err := cli.Devices(p.c)
	if err != nil || list == "" {
		return err
	}
	p.ids = map[partitionID]bool{}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if address, ok := driver.ParseAddress(item); ok {
			p.devices.Addresses = append(p.devices.Addresses, address)
			continue
		}
		if devicemgr.IsSerial(item) {
			p.devices.Serials = append(p.devices.Serials, item)
			continue
		}
		targets, err := selectOnHost(item)
		if err != nil {
			return err
		}
		for _, d := range devicemgr.Flatten(targets) {
			p.ids[partitionID{"", d.ID}] = true
			p.ids[partitionID{d.Partition, d.ID}] = true
		}
	}
	return nil
}

// selectInAny resolves an item of -d in the first snapshot that has it, and refuses one that is ambiguous there.
func selectInAny(item string, snapshots ...*telemetry.Snapshot) (targets []devicemgr.Target, err error) {
	for _, s := range snapshots {
		targets, err = s.Select(item)
		if !errors.Is(err, devicemgr.ErrNoDevice) {
			break
		}
	}
	return targets, err
}

func (p *eventPrinter) wants(e *telemetry.Event) bool {
	isChosen := p.ids == nil || e.Address != "" && p.ids[partitionID{e.Partition, e.ID}] || p.devices.Concern(e)
	return isChosen && p.period.Contains(e.Time)
}

// lacksSerial reports whether an event may be of a card that -d names, and does not say.
func (p *eventPrinter) lacksSerial(e *telemetry.Event) bool {
	return p.devices.CannotPlace(e) && p.period.Contains(e.Time)
}

// print writes an event if it is wanted. finish reports a failure to write.
func (p *eventPrinter) print(e telemetry.Event) {
	if !p.wants(&e) {
		if p.lacksSerial(&e) {
			p.unplaced.Add(e.Time, e.Time)
		}
		return
	}
	p.printed++
	if p.c.Bool("json") {
		line := eventLine{Version: telemetry.Version, Event: e}
		if e.Address != "" {
			line.ID = &e.ID
			line.Address = &e.Address
		}
		if e.Kind == history.GapEnded {
			line.Gaps = p.takeGaps(func(gap telemetry.Gap) bool {
				return gap.To.Sub(e.Time).Abs() <= time.Millisecond && (p.hostWidth == 0 || gap.Host == e.Host)
			})
		}
		p.printJSON(line)
		return
	}
	if p.c.Bool("csv") {
		var id *int
		if e.Address != "" {
			id = &e.ID
		}
		row := []any{e.Time, e.Host, id, cli.OrMissing(e.Address), e.Kind, e.Message, cli.OrMissing(e.Serial), e.BoardIndex}
		if p.allPartitions {
			row = append(row, cli.OrMissing(e.Partition))
		}
		p.rows().Add(row...)
		return
	}
	if p.printed == 1 && !p.c.Bool("no-headers") {
		p.printRow("TIME", "HOST", "ID", "ADDRESS", "EVENT", "WHAT")
	}
	id := "-"
	if e.Address != "" {
		id = strconv.Itoa(e.ID)
	}
	p.printRow(words.LocalTime(e.Time), e.Host, id, cmp.Or(string(e.Address), "host"), string(e.Kind), e.Describe())
}

// rows starts the CSV when it is first needed, so that a wrong -d prints no header.
func (p *eventPrinter) rows() *cli.Rows {
	if p.csv == nil {
		names := []string{"time", "host", "id", "address", "kind", "message", "serial", "board_index"}
		if p.allPartitions {
			names = append(names, "partition")
		}
		p.csv = cli.NewRows(p.c, names...)
	}
	return p.csv
}

func (p *eventPrinter) flush() error {
	if p.c.Bool("csv") {
		return p.rows().Close()
	}
	return p.out.Flush()
}

func (p *eventPrinter) printJSON(line eventLine) {
	_ = json.NewEncoder(p.out).Encode(line) // finish gets the same error.
}

// takeGaps returns the chosen gaps among those that no line of JSON has yet.
func (p *eventPrinter) takeGaps(chosen func(telemetry.Gap) bool) (taken []telemetry.Gap) {
	for _, gap := range p.gaps {
		if chosen(gap) && !p.printedGaps[gap.Host+gap.String()] {
			p.printedGaps[gap.Host+gap.String()] = true
			taken = append(taken, gap)
		}
	}
	return taken
}

func (p *eventPrinter) printRow(when, host, id, address, kind, message string) {
	fmt.Fprintf(p.out, "%-*s  ", len(time.DateTime), when)
	if p.hostWidth > 0 {
		fmt.Fprintf(p.out, "%-*s  ", p.hostWidth, host)
	}
	fmt.Fprintf(p.out, "%3s  %-12s  %-6s  %s\n", id, address, kind, message)
}

// finish ends the output, and says what it lacks of a host's events.
func (p *eventPrinter) finish(host string) error {
	if p.c.Bool("json") {
		rest := p.takeGaps(func(telemetry.Gap) bool { return true })
		for _, gap := range append(rest, p.unplaced.Gaps(host, "event")...) {
			event := telemetry.Event{Time: gap.To, Host: gap.Host, Kind: history.GapEnded, Message: gap.Reason}
			p.printJSON(eventLine{Version: telemetry.Version, Event: event, Gaps: []telemetry.Gap{gap}})
		}
	}
	err := errors.Join(p.flush(), p.c.Err())
	if err != nil {
		return err
	}
	if p.printed == 0 {
		cli.Note(p.c, "no events")
	}
	noteGaps(p.c, p.gaps, p.hostWidth > 0)
	noteUnplaced(p.c, p.unplaced, "event")
	return nil
}

// printRecordedEvents is --events with --replay.
func printRecordedEvents(c *urfave.Context, times cli.TimeRange) error {
	file, err := recording.Open(c.String("replay"))
	if err != nil {
		return err
	}
	defer file.Close()
	from, to, err := resolveTimes(file, times)
	if err != nil {
		return err
	}
	p := newEventPrinter(c, history.Period{From: from, To: to})
	hosts := hostsOf(file)
	p.allPartitions = slices.ContainsFunc(hosts, func(s *telemetry.Snapshot) bool { return s.AllPartitions })
	err = p.chooseDevices(func(item string) ([]devicemgr.Target, error) { return selectInAny(item, hosts...) })
	if err != nil {
		return err
	}
	if slices.ContainsFunc(hosts, func(s *telemetry.Snapshot) bool { return s.HostName != hosts[0].HostName }) {
		for _, s := range hosts {
			p.hostWidth = max(p.hostWidth, len(s.HostName), len("HOST"))
		}
	}
	if file.Last.Simulated {
		cli.NoteSimulated(c, file.Last.HostName)
	}

	stream := file.Stream(0)
	unseen := slices.Clone(p.devices.Serials)
	for step := range stream.All() {
		if c.Err() != nil {
			break
		}
		unseen = slices.DeleteFunc(unseen, func(serial string) bool {
			found, err := history.HasCard(step.Snapshot, serial)
			return found && err == nil
		})
		for _, e := range step.Events() {
			p.print(e)
		}
	}
	if len(unseen) > 0 && c.Err() == nil && stream.Err() == nil {
		_, err = file.Last.Select(unseen[0]) // It says why the serial names no card.
		return errors.Join(err, p.out.Flush())
	}
	p.gaps = stream.Gaps(from, to)
	err = p.finish(file.Last.HostName)
	noteDamage(c, stream)
	return errors.Join(stream.Err(), err)
}

// hostsOf returns a recording's last snapshot, and the first of each host that answered near its start.
func hostsOf(file *recording.File) []*telemetry.Snapshot {
	const rounds = 3 // a slow host may miss the first
	hosts := []*telemetry.Snapshot{file.Last.Snapshot}
	seen := map[string]int{}
	r := file.From(file.First.Start)
	for len(seen) < remote.MaxHosts {
		entry, ok := r.Next()
		if !ok || seen[entry.HostName] == rounds {
			break
		}
		if seen[entry.HostName] == 0 {
			hosts = append(hosts, entry.Snapshot)
		}
		seen[entry.HostName]++
	}
	return hosts
}
