package dashboard

import (
	"fmt"
	"slices"
)

// minPanelHeight is enough for a heading, the titles and two rows.
const minPanelHeight = 4

// drawDevices draws a host's overview: its IPUs and its findings, and then charts, jobs and events if there is room.
func (m *model) drawDevices(a area, l *frameLayout, h *host) {
	c := &l.cursor
	now := m.shown().now
	if h.snapshot == nil {
		status := contactNote(h, now)
		switch {
		case m.sdkTimeout > 0 && h.err == nil:
			status = line{grey.Of(fmt.Sprintf("Waiting up to %v (sdk_timeout) for the SDK's gc-inventory…", m.sdkTimeout))}
		case status == nil:
			status = line{grey.Of("Reading the IPUs…")}
		}
		a.After(1).WriteLines(status.Wrap(a.Width-1, 2))
		return
	}
	rows := deviceRows(h, now)
	t := table[deviceRow]{
		columns: slices.Concat(
			stateColumns(rows, a.Width >= 140), sensorColumns(h.peaks), holderColumns(rows, h.snapshot.Time)),
		rows: rows, words: deviceRow.words, empty: "This host has no IPUs.",
		key:   func(r deviceRow) string { return string(r.Address) },
		faded: func(r deviceRow) bool { return !r.current },
	}
	t.arrange(c)
	bracketCards(t.rows)

	const usualRows = 1 + 16
	notes := notesOf(h, now, a.Width-2, max(a.Height-min(t.height(), usualRows), min(a.Height/8, 2)), a.Height-t.height())
	height := min(t.height(), a.Height-len(notes))
	row, ok := t.draw(a.Rows(0, height), c)
	a = a.Below(height)
	if len(notes) > 0 && a.Height > len(notes)+minChartHeight+1 {
		a = a.Below(1)
	}
	a.After(2).WriteLines(notes)
	l.hasCharts = m.drawExtras(a.Below(len(notes)+1), h)
	if ok {
		l.link = &link{place: place{host: h.name, device: row.Address}}
	}
}

// drawExtras fills the rest of a tall screen with charts, jobs and events.
func (m *model) drawExtras(a area, h *host) (hasCharts bool) {
	if a.Height < minPanelHeight {
		return false
	}
	past := h.series(wholeHost, m.zoom.window)
	overall := summaryOf(h.snapshot)
	var charts []chart
	for _, c := range []chart{
		{title: "Total power", metric: power}, {title: "Mean utilisation", metric: utilisation},
		{title: "Hottest die", metric: temperature},
	} {
		c.series = past
		c.value = overall.get(c.metric)
		c.stale = !h.current(m.shown().now)
		if (past.points.has(c.metric) || h.summary.has(c.metric)) && (len(charts)+1)*36 <= a.Width {
			charts = append(charts, c)
		}
	}
	const listHeight, maxChartHeight = 6, 17
	hasCharts = len(charts) > 0 && a.Height >= minChartHeight
	if hasCharts {
		height := a.Height
		if a.Height >= 2*minChartHeight+listHeight {
			height = min(a.Height*3/5, maxChartHeight)
		}
		height -= 1 - height%2 // an odd height has a row for the middle of the axis
		drawCharts(a.Rows(0, height).Columns(1, a.Width-2), charts, len(charts))
		a = a.Below(height + 1)
	}
	if a.Height < minPanelHeight {
		return hasCharts
	}
	const finishedJobs = 3
	jobs := m.jobTable(finishedJobs)
	sideBySide := a.Width >= 180
	room := max(a.Height-listHeight-1, 0)
	if !sideBySide && len(jobs.rows) > room && jobs.rows[room].finished() {
		jobs.rows = jobs.rows[:room] // finished jobs must not cost the running ones their panel
	}
	if sideBySide {
		drawPanel(a.Part(0, 2), "Jobs", jobs)
		a = a.Part(1, 2)
	} else if height := 1 + jobs.height(); a.Height >= height+listHeight-1 {
		drawPanel(a.Rows(0, height), "Jobs", jobs)
		a = a.Below(height + 1)
	}
	drawPanel(a, "Latest events", m.eventTable(m.eventsSoFar(a.Height)))
	return hasCharts
}

// drawPanel draws the top of a table that has no cursor.
func drawPanel[Row any](a area, title string, t *table[Row]) {
	a.Heading(title)
	t.drawRows(a.Below(1), &cursor{shown: min(max(a.Height-2, 0), len(t.rows))})
}
