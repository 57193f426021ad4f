package dashboard

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/internal/view/terminal"
	"example.com/gctools/telemetry"
)

// drawTimeline shows the place in the recording, and marks its events. Time that was not observed is blank.
// It returns the place of the line.
func (p *playback) drawTimeline(a area, f *fleet) box {
	state := fmt.Sprintf(" PLAYING %g× ", speeds[p.speed])
	switch {
	case p.err != nil:
		a.Write(failedMark.With(p.err.Error()))
		return box{}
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
	a.Write((bold | reverse).Of(state))
	a = a.After(max(terminal.WidthOf(state), len(" PLAYING 1x ")+1))
	a = a.Write(grey.Of(" " + first.Local().Format(layout) + " "))
	if p.searchProgress < 1 {
		a = a.WriteRight(grey.Of(" events " + formatWhole(100*p.searchProgress) + "%"))
	}
	if p.damaged {
		a = a.WriteRight(amber.Of(" damaged lines skipped"))
	}
	a = a.WriteRight(grey.Of(" " + last.Local().Format(layout)))

	column := func(t time.Time, offset int64) int {
		share := float64(t.Sub(first)) / float64(max(last.Sub(first), 1))
		if p.outOfOrder() {
			share = float64(offset) / float64(max(p.file.Last.Start, 1))
		}
		return int(min(max(share, 0), 1) * float64(a.Width-1))
	}
	head := column(p.position, p.offset)
	a.Fill('┈', grey)
	a.Columns(0, head).Fill('━', blue)
	if len(f.hosts) == 1 && !p.clockWentBack {
		for _, gap := range p.gaps {
			for x := column(gap.Start(), 0) + 1; x < column(gap.To, 0); x++ {
				a.Set(x, 0, ' ', plain)
			}
		}
	}
	worst := make([]int, a.Width+1)
	for _, e := range p.events.list {
		mark := '┊'
		s := plain
		rank := 1
		if e.Kind == telemetry.HealthChanged && e.Health != devicemgr.OK {
			mark = []rune(healthMark(e.Health).Text)[0]
			s = healthMark(e.Health).Style
			rank = 1 + severity(e.Health)
		}
		if x := max(column(e.Time, e.offset), 0); rank > worst[x] {
			worst[x] = rank
			a.Set(x, 0, mark, s)
		}
	}
	a.Set(head, 0, '█', bold)
	return a.Box()
}

// outOfOrder reports whether the recording's times are out of order. The timeline then shows the file offset.
func (p *playback) outOfOrder() bool {
	return p.clockWentBack || p.file.Last.Time.Before(p.file.First.Time)
}

// seekAlong returns a command that goes to a place on the timeline, from 0 to 1.
func (p *playback) seekAlong(share float64) tea.Cmd {
	file := p.file
	if p.outOfOrder() {
		return p.seek(int64(share * float64(file.Last.Start)))
	}
	by := time.Duration(share * float64(file.Last.Time.Sub(file.First.Time)))
	return p.move(func(recording.Entry) int64 {
		if offset, ok := file.Find(file.First.Time.Add(by)); ok {
			return offset
		}
		return file.Last.Start
	})
}
