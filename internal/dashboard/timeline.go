package dashboard

import (
	"fmt"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// drawTimeline shows the place in the recording, and marks its events.
func (p *playback) drawTimeline(a area) {
	state := fmt.Sprintf(" PLAYING %g× ", speeds[p.speed])
	switch {
	case p.err != nil:
		a.write(failedMark.with(p.err.Error()))
		return
	case p.next.Snapshot == nil && !p.seeking:
		state = " END "
	case p.paused:
		state = fmt.Sprintf(" PAUSED %g× ", speeds[p.speed])
	}
	first := p.file.First.Time
	last := p.file.Last.Time
	layout := time.TimeOnly
	if last.Sub(first).Abs() > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	a.write((bold | reverse).of(state))
	a = a.after(max(widthOf(state), len(" PLAYING 1x ")+1)).write(grey.of(" " + first.Local().Format(layout) + " "))
	if p.searched < 1 {
		a = a.writeRight(grey.of(" events " + whole(100*p.searched) + "%"))
	}
	if p.damaged {
		a = a.writeRight(healthMark(devicemgr.Degraded).style.of(" damaged lines skipped"))
	}
	a = a.writeRight(grey.of(" " + last.Local().Format(layout)))

	column := func(t time.Time, offset int64) int {
		share := float64(t.Sub(first)) / float64(max(last.Sub(first), 1))
		if p.setBack || last.Before(first) { // times are then no measure of the place
			share = float64(offset) / float64(max(p.file.Last.Start, 1))
		}
		return int(min(max(share, 0), 1) * float64(a.width-1))
	}
	head := column(p.position, p.offset)
	a.fill('┈', grey)
	a.columns(0, head).fill('━', blue)
	worst := make([]int, a.width+1)
	for _, e := range p.events.list {
		mark := '┊'
		s := plain
		rank := 1
		if e.Kind == telemetry.HealthChanged && e.Health != devicemgr.OK {
			mark = []rune(healthMark(e.Health).text)[0]
			s = healthMark(e.Health).style
			rank = 1 + severity(e.Health)
		}
		if x := max(column(e.Time, e.offset), 0); rank > worst[x] {
			worst[x] = rank
			a.set(x, 0, mark, s)
		}
	}
	a.set(head, 0, '█', bold)
}
