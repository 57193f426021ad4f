package dashboard

import (
	"iter"
	"slices"
	"sort"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// zoomWindows are the lengths of time that the user can choose for the charts.
var zoomWindows = []time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour,
}

// pastChunk is how much of the past is read at once. The charts fill from the right, one chunk at a time.
const pastChunk = time.Hour

type zoom struct {
	window  time.Duration // 0 until the user chooses one; the charts then fit the history
	reading bool          // a command is reading the past
}

func (m *model) zoomOut() tea.Cmd {
	if !m.layout.hasCharts {
		return nil
	}
	current := m.chartWindow()
	if i := slices.IndexFunc(zoomWindows, func(w time.Duration) bool { return w > current }); i >= 0 {
		m.zoom.window = zoomWindows[i]
	}
	return m.readPastTrends()
}

func (m *model) zoomIn() tea.Cmd {
	if !m.layout.hasCharts {
		return nil
	}
	i, _ := slices.BinarySearch(zoomWindows, m.chartWindow())
	m.zoom.window = zoomWindows[max(i-1, 0)]
	return m.readPastTrends()
}

// chartWindow returns the length of time that the charts show.
func (m *model) chartWindow() time.Duration {
	if h := m.host(); h != nil && m.zoom.window == 0 {
		return h.wholeWindow()
	}
	return m.zoom.window
}

// wholeWindow returns the shortest round duration that covers the history.
func (h *host) wholeWindow() time.Duration {
	var length time.Duration
	if len(h.times) > 0 {
		length = h.times[len(h.times)-1].Sub(h.times[0])
	}
	for _, minutes := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 360} {
		if window := minutes * time.Minute; length <= window+window/10 {
			return window
		}
	}
	return length.Round(time.Hour)
}

// A series is the points that a chart shows.
type series struct {
	points    history
	times     []time.Time // one for each point
	end       time.Time
	window    time.Duration
	peaksOnly bool // each point has the highest values of many snapshots
}

// series returns the points of a device or of wholeHost in a window, at the finest resolution that covers it. A window
// of 0 fits the history.
func (h *host) series(address driver.Address, window time.Duration) series {
	s := series{points: h.summary, end: h.times[len(h.times)-1], window: window}
	if address != wholeHost {
		s.points = h.histories[address].points
	}
	s.times = h.times[len(h.times)-len(s.points):]
	if window == 0 {
		s.window = h.wholeWindow()
		return s
	}
	start := s.end.Add(-window)
	if window > historyLength*time.Second && h.times[0].After(start) {
		s.takeTrend(h.trends.byAddress[address])
	}
	first := sort.Search(len(s.times), func(i int) bool { return !s.times[i].Before(start) })
	s.points = s.points[first:]
	s.times = s.times[first:]
	return s
}

// takeTrend replaces the points with those of the finest trend that covers the window.
func (s *series) takeTrend(set *trendSet) {
	i := slices.IndexFunc(trendSteps[:], func(step time.Duration) bool { return historyLength*step >= s.window })
	s.peaksOnly = true
	s.points = set[i].points
	s.times = make([]time.Time, len(s.points))
	for n := range s.times {
		s.times[n] = s.end.Add(-time.Duration(len(s.times)-1-n) * trendSteps[i])
	}
}

// pastTrends is a message with one chunk of the past.
type pastTrends struct {
	from, to time.Time
	byHost   map[string]*trends // by the names in the snapshots
}

// unreadUntil returns the end of the past that is not yet in the hosts' trends.
func (f *fleet) unreadUntil() time.Time {
	if f.trendsFrom.IsZero() {
		return f.began
	}
	return f.trendsFrom
}

// readPastTrends returns a command that reads the next chunk of the past, or nil if the charts need no more.
func (m *model) readPastTrends() tea.Cmd {
	past := m.past
	if m.playback != nil && !m.playback.seeking {
		past = m.playback.snapshotsFrom
	}
	to := m.fleet.unreadUntil()
	missing := to.Sub(m.shown().now.Add(-m.zoom.window))
	hasSnapshot := len(m.fleet.hosts) > 0 && m.fleet.hosts[0].snapshot != nil
	if past == nil || !hasSnapshot || m.zoom.reading || m.zoom.window <= historyLength*time.Second || missing <= 0 {
		return nil
	}
	m.zoom.reading = true
	chunk := pastTrends{from: to.Add(-min(missing, pastChunk)), to: to, byHost: map[string]*trends{}}
	// A few earlier snapshots show how far apart they usually are, so that the chunk does not start with a gap.
	lead := min(3*m.fleet.hosts[0].interval, pastChunk)
	return func() tea.Msg {
		for s := range past(chunk.from.Add(-lead)) {
			if s.Time.After(chunk.to) {
				break
			}
			if chunk.byHost[s.HostName] == nil {
				chunk.byHost[s.HostName] = &trends{}
			}
			chunk.byHost[s.HostName].add(s)
		}
		return chunk
	}
}

// addPastTrends adds a chunk to the charts, unless a replay has moved meanwhile, and goes on to the next.
func (m *model) addPastTrends(chunk pastTrends) tea.Cmd {
	m.zoom.reading = false
	if chunk.to.Equal(m.fleet.unreadUntil()) {
		m.fleet.addPastTrends(chunk)
		if m.frozen != nil {
			m.frozen.addPastTrends(chunk)
		}
	}
	return m.readPastTrends()
}

func (f *fleet) addPastTrends(chunk pastTrends) {
	f.trendsFrom = chunk.from
	for _, h := range f.hosts {
		if h.snapshot != nil && chunk.byHost[h.snapshot.HostName] != nil {
			h.trends.merge(chunk.byHost[h.snapshot.HostName])
		}
	}
}

// snapshotsFrom is the Past of a recording. It uses only the file, so a command may call it.
func (p *playback) snapshotsFrom(from time.Time) iter.Seq[*telemetry.Snapshot] {
	return func(yield func(*telemetry.Snapshot) bool) {
		offset := p.file.First.Start
		found := true
		if from.After(p.file.First.Time) {
			offset, found = p.file.Find(from)
		}
		if !found {
			return
		}
		r := p.file.From(offset)
		for entry, ok := r.Next(); ok; entry, ok = r.Next() {
			if !yield(entry.Snapshot) {
				return
			}
		}
	}
}
