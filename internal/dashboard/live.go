// Package dashboard is gc-monitor's full-screen view of one host, many hosts or a recording. It is made from
// snapshots alone, and changes nothing.
package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/telemetry"
)

// gatherPeriod is how often the answers of many hosts are drawn. A key is drawn at once.
const gatherPeriod = 250 * time.Millisecond

// Answer is what came of asking a host for a snapshot.
type Answer struct {
	Host     int                 // its index
	Snapshot *telemetry.Snapshot // nil if Err says why there is none
	Err      error
	Took     time.Duration
	// RecordErr says why the snapshot is not in the recording.
	RecordErr error
}

// Live is a dashboard of hosts that someone else asks.
type Live struct {
	// SDKTimeout is how long this host's first snapshot may wait for its SDK. It is 0 if there is no such wait.
	SDKTimeout time.Duration

	hosts     []string // their names; "" for this one, which is named by its snapshots
	interval  time.Duration
	recording string // the file's name, if there is one

	mu      sync.Mutex
	pending []Answer
	arrived chan struct{}
}

// NewLive returns a dashboard of hosts that are asked once in each interval.
func NewLive(hosts []string, interval time.Duration, recording string) *Live {
	return &Live{hosts: hosts, interval: interval, recording: recording, arrived: make(chan struct{}, 1)}
}

// Deliver never waits, so a terminal that is stuck holds up no recording. Only a host's newest answer is kept then.
func (l *Live) Deliver(answer Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(slices.DeleteFunc(l.pending, func(old Answer) bool { return old.Host == answer.Host }), answer)
	select {
	case l.arrived <- struct{}{}:
	default:
	}
}

// Run shows the dashboard on the terminal, until the user quits or the context ends.
func (l *Live) Run(ctx context.Context) error {
	m := newModel(newFleet(l.hosts, l.interval, time.Now()))
	m.recording = l.recording
	m.sdkTimeout = l.SDKTimeout
	return run(ctx, m, l.feed)
}

// news is the time, and the answers that have come since it was last told.
type news struct {
	now     time.Time
	answers []Answer
}

func (l *Live) feed(ctx context.Context, send func(tea.Msg)) {
	// Ages go on when nothing comes. It is longer than the usual interval, so that it adds no frame to that.
	const quiet = 1250 * time.Millisecond
	timer := time.NewTimer(quiet)
	for ctx.Err() == nil {
		select {
		case <-l.arrived:
		case <-timer.C:
		case <-ctx.Done():
		}
		l.mu.Lock()
		answers := l.pending
		l.pending = nil
		l.mu.Unlock()
		send(news{time.Now(), answers})
		if len(l.hosts) > 1 {
			time.Sleep(gatherPeriod)
		}
		timer.Reset(quiet)
	}
}
