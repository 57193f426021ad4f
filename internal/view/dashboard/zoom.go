package dashboard

import (
	"cmp"
	"iter"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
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
	return m.readPast()
}

func (m *model) zoomIn() tea.Cmd {
	if !m.layout.hasCharts {
		return nil
	}
	i, _ := slices.BinarySearch(zoomWindows, m.chartWindow())
	m.zoom.window = zoomWindows[max(i-1, 0)]
	return m.readPast()
}

// chartWindow returns the length of time that the charts show.
func (m *model) chartWindow() time.Duration {
	if h := m.host(); h != nil && m.zoom.window == 0 {
		return h.wholeWindow()
	}
	return m.zoom.window
}

// wholeWindow returns the shortest round duration that covers the recent samples.
func (h *host) wholeWindow() time.Duration {
	var length time.Duration
	if recent := h.past.of[wholeHost].last((recentPoints - 1) * h.cell); len(recent) > 0 {
		length = time.Duration(recent[len(recent)-1].millis-recent[0].millis) * time.Millisecond
	}
	for _, minutes := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 360} {
		if window := minutes * time.Minute; length <= window+window/10 {
			return window
		}
	}
	return length.Round(time.Hour)
}

// chartOf returns a chart of a device or of wholeHost, with no title or metric yet. A window of 0 fits the samples.
func (h *host) chartOf(address driver.Address, window time.Duration) chart {
	window = cmp.Or(window, h.wholeWindow())
	return chart{samples: h.past.of[address].last(window), window: window}
}

// A Past returns the stored snapshots of a host from a time on, in order.
type Past func(from time.Time) iter.Seq2[*telemetry.Snapshot, error]

// pastSeries is a message with one chunk of the past.
type pastSeries struct {
	from, to time.Time
	byHost   map[string]*seriesSet // by the names in the snapshots
}

// readPast returns a command that reads the next chunk of the past, or nil if the charts need no more.
func (m *model) readPast() tea.Cmd {
	if m.zoom.reading || len(m.fleet.hosts) == 0 || m.fleet.hosts[0].snapshot == nil {
		return nil
	}
	const longestUnasked = 30 * time.Minute
	past := m.past
	pace := history.SamplePeriod
	window := max(m.zoom.window, min((recentPoints-1)*m.fleet.hosts[0].cell, longestUnasked))
	if m.playback != nil && !m.playback.seeking { // A seek has read enough for a chart that is not zoomed.
		past = m.playback.file.Since
		pace = m.playback.file.Interval
		window = m.zoom.window
	}
	to := m.fleet.seriesFrom
	missing := to.Sub(m.shown().now.Add(-window))
	if past == nil || missing <= 0 {
		return nil
	}
	m.zoom.reading = true
	chunk := pastSeries{from: to.Add(-min(missing, pastChunk)), to: to, byHost: map[string]*seriesSet{}}
	return func() tea.Msg {
		for s, err := range past(chunk.from) {
			if err != nil || !s.Time.Before(chunk.to) { // What cannot be read stays blank.
				break
			}
			if chunk.byHost[s.HostName] == nil {
				chunk.byHost[s.HostName] = &seriesSet{pace: telemetry.Pace{Stated: pace}}
			}
			chunk.byHost[s.HostName].add(s)
		}
		return chunk
	}
}

// addPast adds a chunk to the charts, unless a replay has moved meanwhile, and goes on to the next.
func (m *model) addPast(chunk pastSeries) tea.Cmd {
	m.zoom.reading = false
	if chunk.to.Equal(m.fleet.seriesFrom) {
		m.fleet.addPast(chunk)
		if m.frozen != nil {
			m.frozen.addPast(chunk)
		}
	}
	return m.readPast()
}

func (f *fleet) addPast(chunk pastSeries) {
	f.seriesFrom = chunk.from
	for _, h := range f.hosts {
		if h.snapshot != nil && chunk.byHost[h.snapshot.HostName] != nil {
			h.past.prepend(*chunk.byHost[h.snapshot.HostName])
		}
	}
}
