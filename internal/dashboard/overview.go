package dashboard

import (
	"fmt"
	"slices"
)

// drawDevices draws a host's overview: its IPUs, what is wrong, and in any room that is left, charts, jobs and events.
func (m *model) drawDevices(a area, h *host) {
	now := m.shown().now
	if h.snapshot == nil {
		status := contactNote(h, now)
		switch {
		case m.sdkTimeout > 0 && h.err == nil:
			status = line{grey.of(fmt.Sprintf("Waiting up to %v (sdk_timeout) for the SDK's gc-inventory…", m.sdkTimeout))}
		case status == nil:
			status = line{grey.of("Reading the IPUs…")}
		}
		a.after(1).writeLines(status.wrap(a.width-1, 2))
		return
	}
	rows := deviceRows(h, now)
	t := table[deviceRow]{
		columns: slices.Concat(
			stateColumns(rows, a.width >= 140), sensorColumns(h.peaks), holderColumns(rows, h.snapshot.Time)),
		rows: rows, words: deviceRow.words, empty: "This host has no IPUs.",
		key:   func(r deviceRow) string { return string(r.Address) },
		faded: func(r deviceRow) bool { return !r.current },
	}
	t.arrange(m.cursor())
	bracketCards(t.rows)

	const usualRows = 1 + 16
	notes := notesOf(h, now, a.width-2, max(a.height-min(t.height(), usualRows), min(a.height/8, 2)), a.height-t.height())
	height := min(t.height(), a.height-len(notes))
	if row, ok := t.draw(a.rows(0, height), m.cursor()); ok {
		m.opens(place{host: h.name, device: row.Address})
	}
	a = a.below(height)
	if len(notes) > 0 && a.height > len(notes)+minChartHeight+1 {
		a = a.below(1)
	}
	a.after(2).writeLines(notes)
	m.drawExtras(a.below(len(notes)+1), h)
}

// drawExtras fills a tall screen.
func (m *model) drawExtras(a area, h *host) {
	overall := overallOf(h.snapshot)
	var charts []chart
	for _, c := range []chart{
		{title: "Total power", metric: power}, {title: "Mean utilisation", metric: utilisation},
		{title: "Hottest die", metric: temperature},
	} {
		c.times, c.history, c.value, c.stale = h.times, h.overall, overall.get(c.metric), !h.current(m.shown().now)
		if h.overall.tally(c.metric).count > 0 && (len(charts)+1)*36 <= a.width {
			charts = append(charts, c)
		}
	}
	const listHeight, mostChartHeight = 6, 17
	if len(charts) > 0 && a.height >= minChartHeight {
		height := a.height
		if a.height >= 2*minChartHeight+listHeight {
			height = min(a.height*3/5, mostChartHeight)
		}
		height -= 1 - height%2 // an odd one has a row for the middle of the axis
		drawCharts(a.rows(0, height).columns(1, a.width-2), charts, len(charts))
		a = a.below(height + 1)
	}
	if a.height < listHeight-2 {
		return
	}
	jobs := m.jobTable()
	if a.width >= 180 {
		drawPanel(a.part(0, 2), "Jobs", jobs)
		a = a.part(1, 2)
	} else if height := 1 + jobs.height(); a.height >= height+listHeight-1 {
		drawPanel(a.rows(0, height), "Jobs", jobs)
		a = a.below(height + 1)
	}
	drawPanel(a, "Latest events", m.eventTable(m.eventsSoFar(a.height)))
}

// drawPanel draws the top of a table that has no cursor.
func drawPanel[Row any](a area, title string, t *table[Row]) {
	a.heading(title)
	t.drawRows(a.below(1), &cursor{shown: min(max(a.height-2, 0), len(t.rows))})
}
