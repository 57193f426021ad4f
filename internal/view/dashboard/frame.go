package dashboard

import (
	"fmt"
	"strconv"

	"example.com/gctools/internal/view/terminal"
)

// A frameLayout is what drawing a frame found out, and what the next key needs to know.
type frameLayout struct {
	cursor cursor // the user's cursor, moved to fit the rows that were drawn
	link   *link  // where Enter leads; nil if it does nothing

	hasCharts bool
	tabs      [tabCount]box
	timeline  box // empty unless it is a replay
}

// A link is the place that a row leads to.
type link struct {
	place place
	event *event // in a replay, Enter also goes to the time of this event; may be nil
}

// draw draws the whole frame, and does not change the model. As the screen gets lower, it drops the tabs, then the
// keys, then the header, so that the table keeps its rows.
func (m *model) draw(c *terminal.Canvas) frameLayout {
	body := c.Clear(m.width, m.height)
	takeTop := func(minHeight int) area {
		if m.height < minHeight {
			return body.Rows(0, 0)
		}
		row := body.Row(0)
		body = body.Below(1)
		return row
	}
	takeBottom := func(minHeight int) area {
		if m.height < minHeight {
			return body.Rows(0, 0)
		}
		row := body.Row(body.Height - 1)
		body = body.Rows(0, body.Height-1)
		return row
	}
	title := takeTop(5)
	counts := takeTop(3)
	tabs := takeTop(9)
	keys := takeBottom(7)
	var l frameLayout
	if m.playback != nil {
		l.timeline = m.playback.drawTimeline(takeBottom(6), m.fleet)
	}

	if saved := m.cursors[*m.place()]; saved != nil {
		l.cursor = *saved
	}
	h := m.host()
	p := m.place()
	switch {
	case p.help:
		m.drawHelp(body, &l.cursor)
	case p.device != "" && h != nil:
		m.drawDetail(body, &l.cursor, h, p.device)
		l.hasCharts = true
	case p.job != jobKey{}:
		l.link = m.drawReport(body, &l.cursor, p.job)
	case p.tab == jobsTab:
		l.link = m.drawJobs(body, &l.cursor)
	case p.tab == eventsTab:
		l.link = m.drawEvents(body, &l.cursor)
	case h != nil:
		m.drawDevices(body, &l, h)
	default:
		l.link = m.drawHosts(body, &l.cursor)
	}
	m.drawTitle(title)
	m.drawCounts(counts)
	l.tabs = m.drawTabs(tabs, &l.cursor)
	m.drawKeys(keys, &l)
	return l
}

// writeWhatFits draws items up to the first that does not fit, and returns the area after them.
func writeWhatFits(a area, items ...line) area {
	for _, item := range items {
		if item.Width() > a.Width {
			break
		}
		if len(item) > 0 {
			a = a.Write(item...).After(2)
		}
	}
	return a
}

// drawTabs returns the place of each tab.
func (m *model) drawTabs(a area, c *cursor) (boxes [tabCount]box) {
	names := [tabCount]string{"IPUs", "Jobs", "Events"}
	if m.host() == nil {
		names[overviewTab] = "Hosts"
	}
	if n := len(m.events()); n > 0 {
		names[eventsTab] += fmt.Sprintf(" (%d)", n)
	}
	for t, name := range names {
		number := " " + strconv.Itoa(t+1) + " "
		boxes[t] = a.Columns(1, len(number)+len(name)+1).Box()
		if tab(t) == m.place().tab && !m.place().help {
			a = a.Write(grey.Of("─"), (blue | bold | reverse).Of(number+name+" "))
		} else {
			a = a.Write(grey.Of("─"+number), plain.Of(name+" "))
		}
	}
	a.Fill('─', grey)

	var state line
	if c.filter != "" {
		state = append(state, bold.Of(" /"+c.filter+" "), grey.Of("─"))
	}
	if m.zoom.reading {
		state = append(state, plain.Of(" reading the past… "), grey.Of("─"))
	}
	if c.reversed {
		state = append(state, plain.Of(" reversed "), grey.Of("─"))
	}
	if c.shown < c.total {
		state = append(state, plain.Of(fmt.Sprintf(" %d-%d of %d ", c.top+1, c.top+c.shown, c.total)), grey.Of("─"))
	}
	a.After(1).WriteRight(state...)
	return boxes
}

func (m *model) drawKeys(a area, l *frameLayout) {
	hint := func(key, what string) line { return line{bold.Of(key), grey.Of(" " + what)} }
	a = a.After(1)
	if m.filterInput != nil {
		writeWhatFits(m.drawFilter(a).After(2), hint("Enter", "keep"), hint("Esc", "clear"))
		return
	}
	a = writeWhatFits(a, hint("q", "quit"), hint("?", "keys"))
	if m.recordErr != nil {
		a.Write(failedMark.With(m.recordErr.Error()))
		return
	}
	var hints []line
	if len(m.visited) > 1 || l.cursor.filter != "" {
		hints = append(hints, hint("Esc", "back"))
	}
	if l.link != nil {
		hints = append(hints, hint("Enter", "open"))
	}
	if m.frozen != nil || m.playback != nil && m.playback.paused {
		hints = append(hints, hint("Space", "resume"))
	} else {
		hints = append(hints, hint("Space", "pause"))
	}
	if m.playback != nil {
		hints = append(hints, hint("←→", "seek"), hint("-+", "speed"), hint("n", "next event"))
	}
	if m.onTable() {
		hints = append(hints, hint("s", "sort"), hint("/", "filter"))
	} else {
		hints = append(hints, hint("↑↓", "scroll"))
	}
	if l.hasCharts {
		hints = append(hints, hint("z Z", "zoom"))
	}
	if m.onTable() {
		hints = append(hints, hint("Tab", "next view"))
	} else if m.place().device != "" {
		hints = append(hints, hint("J K", "other IPUs"))
	}
	writeWhatFits(a, hints...)
}

// page returns an area of the given height, scrolled so that the part at the cursor is visible in body.
func (c *cursor) page(body area, height int) area {
	c.total = height
	c.shown = min(height, body.Height)
	c.index = max(min(c.index, c.total-c.shown), 0)
	c.top = c.index
	return body.Rows(-c.top, height)
}
