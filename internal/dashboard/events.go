package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/devicemgr"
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
		return plain.of("↻")
	case e.Health != devicemgr.OK:
		return healthMark(e.Health)
	}
	return green.of("✓")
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
			text: func(e *event) line { return line{grey.of(e.Time.Local().Format(layout))} },
		},
		{
			title: "IPU", width: 4, worth: 95, right: true, text: func(e *event) line { return line{plain.of(e.subject())} },
			compare: func(a, b *event) int { return a.ID - b.ID },
		},
		{
			title: "EVENT", width: 9, worth: 100, text: func(e *event) line { return line{e.mark().with(string(e.Kind))} },
			compare: func(a, b *event) int { return cmp.Compare(a.Kind, b.Kind) },
		},
		{
			title: "WHAT", width: 12, most: maxScreenSide, elastic: true, worth: 80,
			text: func(e *event) line { return line{plain.of(e.Message)} },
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

func (m *model) drawEvents(a area) {
	t := m.eventTable(m.events())
	t.arrange(m.cursor())
	const fullText = 3 // lines below the table, for a message that it cuts short
	height := a.height
	if height > 4*fullText {
		height -= fullText
	}
	e, ok := t.draw(a.rows(0, height), m.cursor())
	if !ok {
		return
	}
	if rest := a.below(height); rest.height > 0 {
		rest.fill('─', grey)
		rest.below(1).after(1).writeLines(line{plain.of(e.Message)}.wrap(a.width-1, 0))
	}
	to := place{tab: eventsTab, host: e.host, device: e.Address}
	if e.Address == "" {
		to.tab = overviewTab
	}
	m.open = func() tea.Cmd {
		m.trail = append(m.trail, to)
		if m.playback == nil {
			return nil
		}
		m.playback.paused = true
		return m.playback.seek(e.offset)
	}
}
