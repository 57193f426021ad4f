package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/terminal"
	"example.com/gctools/telemetry"
)

// events returns those of the hosts on the screen, the oldest first. In a replay they are of the whole recording.
func (m *model) events() []event {
	events := m.shown().events.list
	if m.playback != nil {
		events = m.playback.events.list
	}
	if h := m.host(); h != nil && len(m.shown().hosts) > 1 {
		return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.host != h.name })
	}
	return events
}

// eventsSoFar returns the last few, and in a replay none that is still to come.
func (m *model) eventsSoFar(most int) []event {
	events := m.events()
	if m.playback != nil {
		events = events[:firstAfter(events, m.playback.offset)]
	}
	return events[max(len(events)-most, 0):]
}

func firstAfter(events []event, offset int64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].offset > offset })
}

func (e *event) mark() span {
	switch {
	case e.Kind == telemetry.Attached:
		return busyMark
	case e.Kind == telemetry.Detached:
		return freeMark
	case e.Kind == telemetry.Reset && e.Health != devicemgr.Failed: // which may have been refused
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
	return strconv.Itoa(e.ID)
}

// eventTable has the newest first.
func (m *model) eventTable(events []event) *table[*event] {
	type col = column[*event]
	rows := make([]*event, len(events))
	for i := range events {
		rows[len(rows)-1-i] = &events[i]
	}
	layout := time.TimeOnly
	if day := func(t time.Time) string { return t.Local().Format(time.DateOnly) }; len(events) > 0 &&
		(day(events[0].Time) != day(m.shown().now) || day(rows[0].Time) != day(m.shown().now)) {
		layout = "Jan _2 " + time.TimeOnly
	}
	columns := []col{
		{
			title: "TIME", width: len(layout), worth: 90,
			text: func(e *event) line { return line{grey.Of(e.Time.Local().Format(layout))} },
		},
		{
			title: "IPU", width: 4, worth: 95, right: true, text: func(e *event) line { return line{plain.Of(e.subject())} },
			compare: func(a, b *event) int { return a.ID - b.ID },
		},
		{
			title: "EVENT", width: 9, worth: 100, text: func(e *event) line { return line{e.mark().With(string(e.Kind))} },
			compare: func(a, b *event) int { return cmp.Compare(a.Kind, b.Kind) },
		},
		{
			title: "WHAT", width: 12, most: terminal.MaxSide, elastic: true, worth: 80,
			text: func(e *event) line { return line{plain.Of(e.Message)} },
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
		key:   func(e *event) string { return strconv.Itoa(e.number) },
		words: func(e *event) string { return fmt.Sprint(e.host, " ", e.Address, " ", e.Kind, " ", e.Message) },
		faded: func(e *event) bool { return m.playback != nil && e.offset > m.playback.offset },
	}
}

func (m *model) drawEvents(a area, c *cursor) *link {
	t := m.eventTable(m.events())
	t.arrange(c)
	const fullText = 3 // lines below the table, for a message that it cuts short
	height := a.Height
	if height > 4*fullText {
		height -= fullText
	}
	e, ok := t.draw(a.Rows(0, height), c)
	if !ok {
		return nil
	}
	if rest := a.Below(height); rest.Height > 0 {
		rest.Fill('─', grey)
		rest.Below(1).After(1).WriteLines(line{plain.Of(e.Message)}.Wrap(a.Width-1, 0))
	}
	to := place{tab: eventsTab, host: e.host, device: e.Address}
	if e.Address == "" {
		to.tab = overviewTab
	}
	return &link{place: to, event: new(*e)} // a copy, because the log moves its events
}
