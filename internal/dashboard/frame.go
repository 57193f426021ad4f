package dashboard

import (
	"fmt"
	"strconv"
)

// draw makes the whole frame. A low screen loses the tabs, the keys and then the header, before any of its rows.
func (m *model) draw(c *canvas) {
	body := c.clear(m.width, m.height)
	take := func(fromHeight int, top bool) area {
		if m.height < fromHeight {
			return body.rows(0, 0)
		}
		if top {
			row := body.row(0)
			body = body.below(1)
			return row
		}
		row := body.row(body.height - 1)
		body = body.rows(0, body.height-1)
		return row
	}
	title := take(5, true)
	counts := take(3, true)
	tabs := take(9, true)
	keys := take(7, false)
	if m.playback != nil {
		m.playback.drawTimeline(take(6, false))
	}

	m.open = nil
	switch h, p := m.host(), m.place(); {
	case p.help:
		m.drawHelp(body)
	case p.device != "" && h != nil:
		m.drawDetail(body, h, p.device)
	case p.tab == jobsTab:
		m.drawJobs(body)
	case p.tab == eventsTab:
		m.drawEvents(body)
	case h != nil:
		m.drawDevices(body, h)
	default:
		m.drawHosts(body)
	}
	m.drawTitle(title)
	m.drawCounts(counts)
	m.drawTabs(tabs)
	m.drawKeys(keys)
}

// writeWhatFits draws each item whole or not at all, and returns the area after them.
func writeWhatFits(a area, items ...line) area {
	for _, item := range items {
		if item.width() > a.width {
			break
		}
		if len(item) > 0 {
			a = a.write(item...).after(2)
		}
	}
	return a
}

func (m *model) drawTabs(a area) {
	names := [tabs]string{"IPUs", "Jobs", "Events"}
	if m.host() == nil {
		names[overviewTab] = "Hosts"
	}
	if n := len(m.events()); n > 0 {
		names[eventsTab] += fmt.Sprintf(" (%d)", n)
	}
	for t, name := range names {
		if number := " " + strconv.Itoa(t+1) + " "; tab(t) == m.place().tab && !m.place().help {
			a = a.write(grey.of("─"), (blue | bold | reverse).of(number+name+" "))
		} else {
			a = a.write(grey.of("─"+number), plain.of(name+" "))
		}
	}
	a.fill('─', grey)

	var state line
	c := m.cursor()
	if c.filter != "" {
		state = append(state, bold.of(" /"+c.filter+" "), grey.of("─"))
	}
	if c.reversed {
		state = append(state, plain.of(" reversed "), grey.of("─"))
	}
	if c.shown < c.total {
		state = append(state, plain.of(fmt.Sprintf(" %d-%d of %d ", c.top+1, c.top+c.shown, c.total)), grey.of("─"))
	}
	a.after(1).writeRight(state...)
}

func (m *model) drawKeys(a area) {
	hint := func(key, what string) line { return line{bold.of(key), grey.of(" " + what)} }
	a = a.after(1)
	if m.typing != nil {
		writeWhatFits(m.drawFilter(a).after(2), hint("Enter", "keep"), hint("Esc", "clear"))
		return
	}
	a = writeWhatFits(a, hint("q", "quit"), hint("?", "keys"))
	if m.recordErr != nil {
		a.write(failedMark.with(m.recordErr.Error()))
		return
	}
	var hints []line
	if len(m.trail) > 1 || m.cursor().filter != "" {
		hints = append(hints, hint("Esc", "back"))
	}
	if m.open != nil {
		hints = append(hints, hint("Enter", "open"))
	}
	if m.frozen != nil || m.playback != nil && m.playback.paused {
		hints = append(hints, hint("Space", "go on"))
	} else {
		hints = append(hints, hint("Space", "pause"))
	}
	if m.playback != nil {
		hints = append(hints, hint("←→", "seek"), hint("-+", "speed"), hint("n", "next event"))
	}
	if m.onTable() {
		hints = append(hints, hint("s", "sort"), hint("/", "filter"), hint("Tab", "next view"))
	} else if hints = append(hints, hint("↑↓", "scroll")); !m.place().help {
		hints = append(hints, hint("J K", "other IPUs"))
	}
	writeWhatFits(a, hints...)
}

// page scrolls a body over something taller, and returns all of that.
func (c *cursor) page(body area, height int) area {
	c.total = height
	c.shown = min(height, body.height)
	c.index = max(min(c.index, c.total-c.shown), 0)
	c.top = c.index
	return body.rows(-c.top, height)
}
