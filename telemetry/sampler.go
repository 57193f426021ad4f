package telemetry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/telemetry/allocation"
)

// The pace of a started Sampler. That of the SDK is up to FollowSDK.
const (
	// HoldersPeriod is how often the holders and the machine's load are read.
	HoldersPeriod = 2 * time.Second
	// BusPeriod is how often the bus is listed. The devices are then read too, to count their energy, unless a caller
	// has read them recently.
	BusPeriod = 5 * time.Second
	// stuckAfter is much longer than a round takes when every device and source reaches its deadline. Stuck adds the
	// SDK's timeout, because the first round waits for the SDK, and before that for a list of partitions.
	stuckAfter = time.Minute
)

// Options describe the host to a Sampler.
type Options struct {
	HostName string
	Root     string // the folder that holds the host's /proc, if not /
	// Clock replaces time.Now as the host's wall clock, in tests. Durations do not come from it.
	Clock func() time.Time
}

// Sampler makes snapshots of one host. It is safe for concurrent use.
type Sampler struct {
	manager   devicemgr.Observer
	options   Options
	machine   atomic.Pointer[Machine]
	lastRound atomic.Pointer[time.Time] // when the last background round ended, or Start was called
	searched  chan struct{}
	sampled   atomic.Bool

	sampling chan struct{} // a lock, held while a snapshot is made
	last     *Snapshot
	readAt   time.Time // when the last snapshot's reads began
	clock    hostproc.Clock
	meters   meters
	resets   *resetlog.Follower
	notes    *allocation.Follower
	load     machineReader // used by the first snapshot, and after that only by run
}

// NewSampler returns a sampler that has read nothing yet.
func NewSampler(manager devicemgr.Observer, options Options) *Sampler {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	return &Sampler{
		manager: manager, options: options, sampling: make(chan struct{}, 1), searched: make(chan struct{}, 1),
		meters: meters{}, resets: resetlog.Follow(manager.StateDir()),
		notes: allocation.FolderIn(manager.StateDir()).Follow(Clean),
	}
}

// Snapshot returns the host with its devices read no longer than maxAge ago. The first call asks every source. Later
// calls read only the devices, so without Start the other values grow old and are withheld.
func (s *Sampler) Snapshot(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	oldest := time.Now().Add(-maxAge)
	select {
	case s.sampling <- struct{}{}:
		defer func() { <-s.sampling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.last != nil && s.readAt.After(oldest) {
		return s.last, nil
	}

	started := time.Now()
	if s.last == nil {
		s.clock = hostproc.NewClock(s.options.Root, s.options.Clock)
		s.machine.Store(new(s.load.read(ctx, s.options.Root)))
		search := driver.Afresh
		if s.lastRound.Load() != nil { // Start has been called
			search = driver.Changes
		}
		if _, err := s.manager.SurveyWith(ctx, search); err != nil {
			return nil, err
		}
	} else {
		s.manager.Read(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}

	now, bootID, uptime := s.clock.Now()
	snapshot := &Snapshot{
		Version:   Version,
		Time:      now,
		Boot:      Boot{ID: bootID, Seconds: uptime},
		HostName:  s.options.HostName,
		Backend:   s.manager.Describe().Name,
		Simulated: s.manager.Describe().Simulated,
		Host:      s.manager.Host(),
		Machine:   *s.machine.Load(),
		Resets:    s.resets.Summary(),
	}
	snapshot.Allocations = s.allocations(bootID)
	snapshot.Cards = cardsOf(snapshot.Devices)
	s.meters.integrate(snapshot.Cards, time.Now())
	s.last = snapshot
	s.readAt = started
	s.sampled.Store(true)
	return snapshot, nil
}

func (s *Sampler) allocations(boot string) []allocation.Allocation {
	if s.manager.StateDir() == "" {
		return nil
	}
	return s.notes.Running(boot)
}

// Start refreshes the slow sources in the background, each at its own pace, so that none delays a Snapshot.
// Calling stop ends that, and waits until any SDK tool that was running has been killed.
func (s *Sampler) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.lastRound.Store(new(time.Now()))
	var running sync.WaitGroup
	running.Go(func() { s.run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// HasSampled reports whether the first snapshot has been made. It never waits.
func (s *Sampler) HasSampled() bool { return s.sampled.Load() }

// Searched gets a value after each search for holders that a started sampler makes. One caller can use it to take a
// snapshot of every search, and so miss no holder that was found.
func (s *Sampler) Searched() <-chan struct{} { return s.searched }

// Stuck reports whether a started sampler has stopped its background rounds. A hung device, SDK or search for holders
// does not stop them. Stuck never waits.
func (s *Sampler) Stuck() bool {
	round := s.lastRound.Load()
	return round != nil && time.Since(*round) > stuckAfter+2*s.manager.SDKTimeout()
}

func (s *Sampler) run(ctx context.Context) {
	for { // the first snapshot fails only while the bus cannot be listed
		if _, err := s.Snapshot(ctx, BusPeriod); err == nil {
			break
		}
		if !deadline.Sleep(ctx, BusPeriod) {
			return
		}
	}
	var loops sync.WaitGroup
	began := time.Now()
	every := func(period time.Duration, refresh func()) {
		loops.Go(func() {
			// Waking up costs about as much CPU as the work. The loops therefore wake at the same moment as each other, and
			// as a caller that asks once a second.
			for deadline.Sleep(ctx, period-time.Since(began)%time.Second) {
				refresh()
			}
		})
	}
	loops.Go(func() { s.manager.FollowSDK(ctx) })
	every(HoldersPeriod, func() {
		s.manager.FindHolders(ctx, driver.Changes)
		s.machine.Store(new(s.load.read(ctx, s.options.Root)))
		select {
		case s.searched <- struct{}{}:
		default: // The last one has not been taken.
		}
	})
	every(BusPeriod, func() {
		_ = s.manager.List(ctx) // a failure shows in the snapshot's sources
		_, _ = s.Snapshot(ctx, BusPeriod/2)
		s.lastRound.Store(new(time.Now()))
	})
	loops.Wait()
}
