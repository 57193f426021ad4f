package dashboard

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestMouseSelectsScrollsSortsAndOpens(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 64))
	r.click("└ 3")
	r.shows("▶└ 3")
	r.update(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	r.shows("4-22 of 64", "▶┌ 6")
	r.click("└ 9")
	r.click("└ 9")
	r.shows("IPU 9 0000:19:00.0")
	r.click("Jobs")
	r.shows("ENERGY")
	r.click("USER")
	r.click("USER")
	r.shows("reversed", "▶pod")
	r.click("Power and energy")
	r.shows("▶pod", "!still running")
}

func TestClickOnTheTimelineSeeks(t *testing.T) {
	r := replayRig(t, 80, 24)
	r.redraw()
	line := r.layout.timeline
	r.finish(r.update(tea.MouseClickMsg{X: line.X + line.Width - 1, Y: line.Y, Button: tea.MouseLeft}))
	r.shows("END")
}
