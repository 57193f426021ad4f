// Package dashboard is gc-monitor's full-screen view of one host, many hosts or a recording. It only reads snapshots,
// and changes nothing on a host.
package dashboard

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
)

// batchPeriod is how often the answers of many hosts are drawn. A key is drawn at once.
const batchPeriod = 250 * time.Millisecond

// Answer is the result of asking a host for a snapshot.
type Answer struct {
	Host     int                 // an index into the hosts given to NewLive
	Snapshot *telemetry.Snapshot // nil if Err says why there is none
	Err      error
	Took     time.Duration
	// RecordErr says why the snapshot is not in the recording.
	RecordErr error
}

// Live is a dashboard of running hosts. The caller asks them for snapshots, and passes the answers to Deliver.
type Live struct {
	// SDKTimeout is how long this host's first snapshot may wait for its SDK. It is 0 if there is no such wait.
	SDKTimeout time.Duration
	// StateDir has the history of the local host, from which its charts, jobs and events start. It is "" for other hosts.
	StateDir string

	began time.Time

	hosts     []string // their names; "" is the local host, which takes its name from its snapshots
	interval  time.Duration
	recording string // the file's name, if there is one

	mu      sync.Mutex
	pending []Answer
	arrived chan struct{}
}

// NewLive returns a dashboard of hosts that are asked once in each interval.
func NewLive(hosts []string, interval time.Duration, recording string) *Live {
	return &Live{began: time.Now(), hosts: hosts, interval: interval, recording: recording, arrived: make(chan struct{}, 1)}
}

// Deliver queues an answer, replacing any from the same host that has not been shown yet. It never waits, so a stuck
// terminal does not delay a recording.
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
	m := newModel(newFleet(l.hosts, l.interval, l.began))
	m.recording = l.recording
	m.sdkTimeout = l.SDKTimeout
	if l.StateDir != "" {
		m.past = func(from time.Time) iter.Seq2[*telemetry.Snapshot, error] {
			return history.StoredSamples(l.StateDir, history.Period{From: from})
		}
	}
	return run(ctx, m, l.feed)
}

// newAnswers is a message with the current time, and the answers that have arrived since the last such message.
type newAnswers struct {
	now     time.Time
	answers []Answer
}

func (l *Live) feed(ctx context.Context, send func(tea.Msg)) {
	if l.StateDir != "" {
		send(l.readJobs(ctx))
		go func() { send(l.readEvents(ctx)) }()
	}
	// The ages on the screen must advance even when no answer arrives. This period is longer than the default interval,
	// so it normally causes no extra frame.
	const idlePeriod = 1250 * time.Millisecond
	for ctx.Err() == nil {
		select {
		case <-l.arrived:
		case <-time.After(idlePeriod): // a timer that is reset would still wake the process at its old time
		case <-ctx.Done():
		}
		l.mu.Lock()
		answers := l.pending
		l.pending = nil
		l.mu.Unlock()
		send(newAnswers{time.Now(), answers})
		if len(l.hosts) > 1 {
			time.Sleep(batchPeriod)
		}
	}
}
