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
			stateColumns(rows, a.Width >= 140), sensorColumns(h), holderColumns(rows, h.snapshot.Time)),
		rows: rows, words: deviceRow.words, empty: "This host has no IPUs.",
		key:   func(r deviceRow) string { return string(r.Address) },
		faded: func(r deviceRow) bool { return !r.current },
	}
	if h.snapshot.AllPartitions && len(h.snapshot.Findings) == 0 {
		t.empty = "The IPU-POD has no partition just now."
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
	const listHeight, usualChartHeight, finishedJobs = 6, 17, 3
	charts := m.hostCharts(h, a.Width)
	jobs := m.jobTable(finishedJobs)
	events := m.eventTable(m.eventsSoFar(a.Height))
	sideBySide := a.Width >= 180 && m.host() != nil
	hasCharts = len(charts) > 0 && a.Height >= minChartHeight
	if hasCharts {
		height := a.Height
		if a.Height >= 2*minChartHeight+listHeight {
			// The charts take the rows that the lists do not need.
			lists := 1 + max(jobs.height(), events.height(), listHeight)
			if !sideBySide {
				lists = 3 + jobs.height() + max(events.height(), listHeight)
			}
			height = max(min(a.Height*3/5, usualChartHeight), a.Height-lists-1)
		}
		height -= 1 - height%2 // an odd height has a row for the middle of the axis
		drawCharts(a.Rows(0, height).Columns(1, a.Width-2), charts, len(charts))
		a = a.Below(height + 1)
	}
	if a.Height < minPanelHeight {
		return hasCharts
	}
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
	drawPanel(a, "Latest events", events)
	return hasCharts
}

// hostCharts returns the charts of a whole host that have values and fit side by side.
func (m *model) hostCharts(h *host, width int) (charts []chart) {
	const chartWidth = 36
	if h.snapshot == nil {
		return nil
	}
	titles := map[metric]string{power: "Total power", utilisation: "Mean utilisation", temperature: "Hottest die"}
	overall := summaryOf(h.snapshot)
	c := h.chartOf(wholeHost, m.zoom.window)
	c.stale = !h.current(m.shown().now)
	for _, c.metric = range []metric{power, utilisation, temperature} {
		c.title = titles[c.metric]
		if m.host() == nil {
			c.title += " of " + h.name
		}
		c.value = overall.get(c.metric)
		if h.past.of[wholeHost].has(c.metric) && (len(charts)+1)*chartWidth <= width {
			charts = append(charts, c)
		}
	}
	return charts
}

// drawPanel draws the top of a table that has no cursor.
func drawPanel[Row any](a area, title string, t *table[Row]) {
	a.Heading(title)
	t.drawRows(a.Below(1), &cursor{shown: min(max(a.Height-2, 0), len(t.rows))})
}
