package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/terminal"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// events returns the events of the hosts on the screen, oldest first. In a replay, it covers the whole recording.
func (m *model) events() []event {
	log := &m.shown().events
	if m.playback != nil {
		log = &m.playback.events
	}
	if h := m.host(); h != nil && len(m.shown().hosts) > 1 {
		return slices.DeleteFunc(slices.Clone(log.list), func(e event) bool { return e.host != h.name })
	}
	if log.hasEchoes {
		return slices.DeleteFunc(slices.Clone(log.list), func(e event) bool { return e.isEcho })
	}
	return log.list
}

// eventsSoFar returns the latest events, up to a limit. In a replay, it leaves out those that are still to come.
func (m *model) eventsSoFar(limit int) []event {
	events := m.events()
	if m.playback != nil {
		events = events[:firstAfter(events, m.playback.offset)]
	}
	return events[max(len(events)-limit, 0):]
}

func firstAfter(events []event, offset int64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].offset > offset })
}

func (e *event) mark() span {
	switch {
	case e.Kind == history.GapEnded:
		return grey.Of("?")
	case e.Kind == telemetry.PartitionChanged, e.Health == "" && (e.Kind == history.ClockStep || e.Kind == history.Diag):
		return plain.Of("·")
	case e.Kind == telemetry.Attached:
		return busyMark
	case e.Kind == telemetry.Detached:
		return freeMark
	case e.Kind == telemetry.Reset && e.Health != devicemgr.Failed: // a reset may have been refused, so it gets no tick
		return plain.Of("↻")
	case e.Health != devicemgr.OK:
		return healthMark(e.Health)
	}
	return green.Of("✓")
}

func (e *event) subject() string {
	if e.Address == "" {
		return "host"
	}
	return devicemgr.FormatIDs(e.ids)
}

// affectedJobs returns the filter's words for the jobs that an event concerns. For a fault or a reset, they are those
// that hold its IPU in any of the snapshots. If none does, they are those that have just ended there, since a fault
// often ends a job before it is seen. An event of the whole host concerns every IPU.
func affectedJobs(e *telemetry.Event, tracker *accounting.Tracker, snapshots ...*telemetry.Snapshot) string {
	var words wordList
	words.addHolders(e.Holders...)
	if e.Kind == telemetry.Attached || e.Kind == telemetry.Detached || e.Kind == telemetry.PartitionChanged {
		return string(words)
	}
	seen := map[accounting.JobKey]bool{}
	for _, s := range snapshots {
		for i := 0; s != nil && i < len(s.Devices); i++ {
			if d := &s.Devices[i]; e.Address == "" || d.Address == e.Address {
				words.addNewJobs(seen, d.Holders)
			}
		}
	}
	if len(words) == 0 {
		for _, record := range tracker.Running() {
			if slices.Contains(record.Devices, e.Address) {
				words.addHolders(record.FirstHolder())
			}
		}
	}
	return string(words)
}

// eventTable returns a table of events, newest first.
func (m *model) eventTable(events []event) *table[*event] {
	type col = column[*event]
	rows := make([]*event, len(events))
	for i := range events {
		rows[len(rows)-1-i] = &events[i]
	}
	layout := time.TimeOnly
	day := func(t time.Time) string { return t.Local().Format(time.DateOnly) }
	today := day(m.shown().now)
	if len(events) > 0 && (day(events[0].Time) != today || day(rows[0].Time) != today) {
		layout = "Jan _2 " + time.TimeOnly
	}
	columns := []col{
		{
			title: "TIME", width: len(layout), priority: 90,
			text: func(e *event) line { return line{grey.Of(e.Time.Local().Format(layout))} },
		},
		{
			title: "IPU", width: 4, maxWidth: 12, priority: 95, alignRight: true,
			text:    func(e *event) line { return line{plain.Of(e.subject())} },
			compare: func(a, b *event) int { return cmp.Or(cmp.Compare(a.Partition, b.Partition), a.ID-b.ID) },
		},
		{
			title: "EVENT", width: 9, maxWidth: 11, neverCut: true, priority: 100,
			text:    func(e *event) line { return line{e.mark().With(string(e.Kind))} },
			compare: func(a, b *event) int { return cmp.Compare(a.Kind, b.Kind) },
		},
		{
			title: "WHAT", width: 12, maxWidth: terminal.MaxSide, elastic: true, priority: 80,
			text: func(e *event) line { return line{plain.Of(e.Describe())} },
		},
	}
	if m.host() == nil {
		columns = slices.Insert(columns, 1, textColumn("HOST", 8, 24, 85, func(e *event) string { return e.host }))
	}
	empty := "Nothing has happened since " + m.shown().began.Local().Format(time.TimeOnly) + "."
	if m.playback != nil {
		empty = "None so far."
	}
	return &table[*event]{
		columns: columns, rows: rows, empty: empty,
		key: func(e *event) string { return strconv.Itoa(e.number) },
		words: func(e *event) string {
			return fmt.Sprint(e.host, " ", e.Address, " ", e.Serial, " ", e.Kind, " ", e.jobs, e.Describe())
		},
		faded: func(e *event) bool { return m.playback != nil && e.offset > m.playback.offset },
	}
}

func (m *model) drawEvents(a area, c *cursor) *link {
	a = drawLacks(a, m.eventsLack)
	t := m.eventTable(m.events())
	t.arrange(c)
	const messageLines = 3 // below the table, to show the selected message in full
	height := a.Height
	if height > 4*messageLines {
		height -= messageLines
	}
	e, ok := t.draw(a.Rows(0, height), c)
	if !ok {
		return nil
	}
	if rest := a.Below(height); rest.Height > 0 {
		rest.Fill('─', grey)
		rest.Below(1).After(1).WriteLines(line{plain.Of(e.Describe())}.Wrap(a.Width-1, 0))
	}
	to := place{tab: eventsTab, host: e.host, device: e.Address}
	if e.Address == "" {
		to.tab = overviewTab
	}
	return &link{place: to, event: new(*e)} // a copy, because the log moves its events
}
