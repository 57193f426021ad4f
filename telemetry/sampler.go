package telemetry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
)

// The pace of a started Sampler. The SDK is asked every devicemgr.InventoryPeriod.
const (
	// HoldersPeriod is how often holders and the machine's load are looked at.
	HoldersPeriod = 2 * time.Second
	// BusPeriod is how often the bus is listed, and the devices are read for their energy if nobody else has.
	BusPeriod = 5 * time.Second
	// stuckAfter is well over what a round takes when every device and source runs into its deadline.
	// The first round waits for the SDK as well.
	stuckAfter = time.Minute
)

// Options describe the host to a Sampler.
type Options struct {
	HostName string
	Root     string // the folder that holds the host's /proc, if not /
}

// Sampler makes snapshots of one host. It is safe for concurrent use.
type Sampler struct {
	manager *devicemgr.Manager
	options Options
	machine atomic.Pointer[Machine]
	round   atomic.Pointer[time.Time] // when the background last listed and read the devices, or was started

	turn   chan struct{} // held while a snapshot is made, so that callers share it
	last   *Snapshot
	readAt time.Time // when the last snapshot's reads began
	meters meters
	resets *resetlog.Follower
	load   machineReader // the first snapshot's, then run's
}

// NewSampler returns a sampler that has read nothing yet.
func NewSampler(manager *devicemgr.Manager, options Options) *Sampler {
	return &Sampler{
		manager: manager, options: options, turn: make(chan struct{}, 1),
		meters: meters{}, resets: resetlog.Follow(manager.StateDir()),
	}
}

// Snapshot returns the host with its devices read no longer than maxAge ago. The first call asks every source.
// Later ones read only the devices; the rest goes stale and is withheld unless the sampler was started.
func (s *Sampler) Snapshot(ctx context.Context, maxAge time.Duration) (*Snapshot, error) {
	oldest := time.Now().Add(-maxAge)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.last != nil && s.readAt.After(oldest) {
		return s.last, nil
	}

	started := time.Now()
	if s.last == nil {
		s.machine.Store(new(s.load.read(ctx, s.options.Root)))
		search := driver.Afresh
		if s.round.Load() != nil { // started
			search = driver.Changes
		}
		if _, err := s.manager.SurveyWith(ctx, search); err != nil {
			return nil, err
		}
	} else if s.manager.Read(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	}

	now := time.Now()
	snapshot := &Snapshot{
		Version:  Version,
		Time:     now,
		HostName: s.options.HostName,
		Backend:  s.manager.Backend(),
		Host:     s.manager.Host(),
		Machine:  *s.machine.Load(),
		Resets:   s.resets.Summary(),
	}
	snapshot.Cards = cardsOf(snapshot.Devices)
	s.meters.integrate(snapshot.Cards, now)
	s.last = snapshot
	s.readAt = started
	return snapshot, nil
}

// Start refreshes the slow sources in the background, each at its own pace, so that none delays a Snapshot.
// Calling stop ends that, and waits until any SDK tool that was running has been killed.
func (s *Sampler) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.round.Store(new(time.Now()))
	var running sync.WaitGroup
	running.Go(func() { s.run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Stuck reports whether a started sampler has stopped making its rounds. A device, an SDK or a search for holders
// that hangs does not stop them. It never waits.
func (s *Sampler) Stuck() bool {
	round := s.round.Load()
	return round != nil && time.Since(*round) > stuckAfter+s.manager.SDKTimeout()
}

func (s *Sampler) run(ctx context.Context) {
	for { // the first snapshot fails only while the bus cannot be listed
		if _, err := s.Snapshot(ctx, BusPeriod); err == nil {
			break
		}
		if !pause(ctx, BusPeriod) {
			return
		}
	}
	var loops sync.WaitGroup
	began := time.Now()
	every := func(period time.Duration, refresh func()) {
		loops.Go(func() {
			// Waking costs about as much as the work, so the loops keep in step with each other, and with a
			// caller that asks each second.
			for pause(ctx, period-time.Since(began)%time.Second) {
				refresh()
			}
		})
	}
	every(devicemgr.InventoryPeriod, func() { s.manager.Inventory(ctx) })
	every(HoldersPeriod, func() {
		s.manager.FindHolders(ctx, driver.Changes)
		s.machine.Store(new(s.load.read(ctx, s.options.Root)))
	})
	every(BusPeriod, func() {
		_ = s.manager.List(ctx) // a failure shows in the snapshot's sources
		_, _ = s.Snapshot(ctx, BusPeriod/2)
		s.round.Store(new(time.Now()))
	})
	loops.Wait()
}

// pause waits, and reports whether the context is still alive.
func pause(ctx context.Context, period time.Duration) bool {
	select {
	case <-time.After(period):
		return true
	case <-ctx.Done():
		return false
	}
}
