package dashboard

import tea "charm.land/bubbletea/v2"

// wheelRows is how far one step of the wheel scrolls.
const wheelRows = 3

func (m *model) useMouse(mouse tea.Mouse) tea.Cmd {
	ctrl := mouse.Mod.Contains(tea.ModCtrl)
	switch {
	case mouse.Button == tea.MouseLeft:
		return m.click(mouse.X, mouse.Y)
	case mouse.Button == tea.MouseWheelUp && ctrl:
		return m.zoomIn()
	case mouse.Button == tea.MouseWheelDown && ctrl:
		return m.zoomOut()
	case mouse.Button == tea.MouseWheelUp:
		m.cursor().scroll(-1)
	case mouse.Button == tea.MouseWheelDown:
		m.cursor().scroll(1)
	}
	return nil
}

// click acts on what the last frame showed at a cell.
func (m *model) click(x, y int) tea.Cmd {
	m.filterInput = nil
	for t, b := range m.layout.tabs {
		if b.Contains(x, y) {
			m.switchTo(tab(t))
			return nil
		}
	}
	if b := m.layout.timeline; b.Contains(x, y) {
		return m.playback.seekAlong(float64(x-b.X) / float64(max(b.Width-1, 1)))
	}
	c := m.cursor()
	for _, title := range c.sortable {
		if title.box.Contains(x, y) {
			c.sort(title.text, c.sortBy == title.text && !c.reversed)
			return nil
		}
	}
	if !c.rows.Contains(x, y) {
		return nil
	}
	index := c.top + y - c.rows.Y
	if index == c.index {
		return m.followLink()
	}
	c.move(index - c.index)
	return nil
}

// scroll moves the visible rows by steps of the wheel, and the cursor with them. If all rows are visible, only the
// cursor moves.
func (c *cursor) scroll(steps int) {
	if c.shown < c.total {
		steps *= wheelRows
		c.top += steps
	}
	c.move(steps)
}
