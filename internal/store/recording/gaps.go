package recording

import (
	"cmp"
	"fmt"
	"time"

	"example.com/gctools/internal/words"
)

// A Gap is a time during which a host was not observed. It lies between two snapshots.
type Gap struct{ From, To time.Time }

func (g Gap) String() string {
	return fmt.Sprintf("not observed from %s to %s (%v)",
		words.LocalTime(g.From), words.LocalTime(g.To), g.To.Sub(g.From).Round(time.Second))
}

// A GapFinder finds the gaps in a recording's snapshots, which it is given in order.
type GapFinder struct {
	interval time.Duration
	hosts    map[string]pace
}

// A pace is the time of a host's last snapshot, and the two distances before that. One of them may itself be a gap.
type pace struct {
	last  time.Time
	steps [2]time.Duration
}

// NewGapFinder returns a finder that goes by f.Interval if that is set, and otherwise by the latest snapshots.
func (f *File) NewGapFinder() *GapFinder {
	return &GapFinder{interval: f.Interval, hosts: map[string]pace{}}
}

// Next takes a host's next snapshot, and returns the gap before it if there is one.
func (g *GapFinder) Next(host string, t time.Time) (Gap, bool) {
	const shortest = 9 * time.Second // a slow snapshot is no gap
	before, known := g.hosts[host]
	if !known {
		if len(g.hosts) < maxHosts {
			g.hosts[host] = pace{last: t}
		}
		return Gap{}, false
	}
	step := t.Sub(before.last)
	if before.steps[0] <= 0 {
		before.steps = [2]time.Duration{step, step}
	}
	g.hosts[host] = pace{t, [2]time.Duration{step, before.steps[0]}}
	usual := cmp.Or(g.interval, min(before.steps[0], before.steps[1]))
	return Gap{before.last, t}, step > max(usual+usual/2, shortest)
}
