// Package devicemgr gives one view of a host's IPUs, whichever backend drives them. It merges the backend's
// sources, numbers devices and groups as the vendor does, diagnoses them, and attaches to them.
//
// Most programs need only Survey and Attach. One that keeps watching calls List, Read, Inventory and FindHolders
// each at its own pace, and Host for the result; package telemetry does that.
package devicemgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/gctools/driver"
)

const (
	// ReadTimeout is how long a device has to answer before it is unresponsive.
	ReadTimeout = time.Second
	// MaxAge is how old an answer may be before it is withheld.
	MaxAge = 15 * time.Second

	holdersTimeout = 10 * time.Second
	sdkTimeout     = 10 * time.Second
	// firstSDKTimeout is shorter, since someone is waiting, and there are cards to show without the SDK.
	firstSDKTimeout = 2 * time.Second
)

// Options say what the backend cannot know. The zero value serves.
type Options struct {
	// Expect is how many IPUs the host should have.
	Expect int
	// ExpectAddresses says which. Each gets a row even while it is absent.
	ExpectAddresses []driver.Address
	// Order is the IPUs' physical order, for groups. Without it, slot numbers decide.
	Order []driver.Address
	// SDKTimeout replaces the deadlines for the SDK.
	SDKTimeout time.Duration
	// StateDir is the folder of the reset log.
	StateDir string
	// LockDir is a folder that every user of the host can open, such as /sys. Resets lock parts of it and of
	// StateDir, so at least one of the two is needed to reset, or to see that another process is resetting.
	LockDir string
}

// Manager is safe for concurrent use.
type Manager struct {
	backend driver.Backend
	options Options

	starting  sync.Mutex    // held through the first listing
	searching chan struct{} // held through a search for holders, however long it hangs

	mu        sync.Mutex
	started   bool // the first listing is done, and devices have ids
	entries   []*entry
	byAddress map[driver.Address]*entry
	groups    []Group
	noGroups  string
	sources   Sources
	usage     map[driver.Address]driver.Usage
}

// New returns a manager that has asked the backend nothing yet.
func New(backend driver.Backend, options Options) *Manager {
	options.Expect = max(options.Expect, len(options.ExpectAddresses))
	m := &Manager{
		backend: backend, options: options, searching: make(chan struct{}, 1), byAddress: map[driver.Address]*entry{},
	}
	for _, address := range options.ExpectAddresses {
		m.entry(address)
	}
	return m
}

// Backend returns the backend's name.
func (m *Manager) Backend() string { return m.backend.Name() }

// StateDir returns the folder of the reset log, or "".
func (m *Manager) StateDir() string { return m.options.StateDir }

// Survey asks every source afresh. A device or an SDK that fails is a finding in the result, not an error.
func (m *Manager) Survey(ctx context.Context) (Host, error) { return m.SurveyWith(ctx, driver.Afresh) }

// SurveyWith is Survey with a choice of search. A program that will go on watching starts with driver.Changes, which
// saves it a second search of all processes.
func (m *Manager) SurveyWith(ctx context.Context, search driver.Search) (Host, error) {
	if err := m.scanBus(ctx); err != nil {
		return Host{}, err
	}
	var reading sync.WaitGroup
	reading.Go(func() { m.Read(ctx) })
	if !m.start(ctx, firstSDKTimeout) {
		m.Inventory(ctx)
	}
	m.FindHolders(ctx, search)
	reading.Wait()
	return m.Host(), ctx.Err()
}

// List looks for devices on the bus, and reads none. The first call waits for the SDK, whose ids we keep.
func (m *Manager) List(ctx context.Context) error {
	if err := m.scanBus(ctx); err != nil {
		return err
	}
	m.start(ctx, firstSDKTimeout)
	return ctx.Err()
}

func (m *Manager) scanBus(ctx context.Context) error {
	devices, err := m.backend.List(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources.Bus.record(err); err != nil {
		return err
	}
	for _, e := range m.entries {
		e.listed = false
	}
	for _, device := range devices {
		e := m.entry(device.Address)
		e.listed, e.fromBus = true, complete(device, e.fromBus)
	}
	m.arrange()
	return nil
}

// start asks the SDK and numbers the devices, unless that is done. It reports whether it did.
// The SDK has withCards to answer in if the bus has any.
func (m *Manager) start(ctx context.Context, withCards time.Duration) bool {
	m.starting.Lock()
	defer m.starting.Unlock()
	m.mu.Lock()
	started, timeout := m.started, sdkTimeout
	for _, e := range m.entries {
		if e.listed {
			timeout = withCards
		}
	}
	m.mu.Unlock()
	if started {
		return false
	}
	m.inventory(ctx, timeout)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = true
	m.arrange()
	return true
}

// Inventory asks the SDK, if there is one. If it fails, its values are withheld and the host has a finding.
func (m *Manager) Inventory(ctx context.Context) { m.inventory(ctx, sdkTimeout) }

func (m *Manager) inventory(ctx context.Context, timeout time.Duration) {
	timeout = cmp.Or(m.options.SDKTimeout, timeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reports, err := m.backend.Inventory(limited)
	if errors.Is(err, driver.ErrUnsupported) || ctx.Err() != nil {
		return
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the SDK did not answer within %v", timeout)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources.SDK == nil {
		m.sources.SDK = &Source{}
	}
	if m.sources.SDK.record(err); err != nil {
		return
	}
	for _, e := range m.entries {
		e.report = nil
	}
	for _, report := range reports {
		e := m.entry(report.Device.Address)
		e.report, e.fromSDK = &report, complete(report.Device, e.fromSDK)
	}
	m.arrange()
}

// FindHolders asks who has each device. If that fails or hangs, their use is unknown.
func (m *Manager) FindHolders(ctx context.Context, search driver.Search) {
	limited, cancel := context.WithTimeout(ctx, holdersTimeout)
	defer cancel()
	usage, err := m.holders(limited, search)
	if ctx.Err() != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sources.Holders.record(err)
	m.usage = usage
}

func (m *Manager) holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	var usage map[driver.Address]driver.Usage
	done := make(chan error, 1)
	select {
	case m.searching <- struct{}{}:
		go func() {
			var err error
			usage, err = m.backend.Holders(ctx, search)
			<-m.searching
			done <- err
		}()
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return usage, err
	case <-ctx.Done():
		return nil, fmt.Errorf("the search for holders did not end within %v", holdersTimeout)
	}
}

// entry returns the device's entry, making it if need be. Entries are never removed.
func (m *Manager) entry(address driver.Address) *entry {
	e := m.byAddress[address]
	if e == nil {
		e = &entry{id: noID, address: address, contact: Unasked}
		m.byAddress[address] = e
		m.entries = append(m.entries, e)
	}
	return e
}

func (s *Source) record(err error) {
	if err != nil {
		s.Error = driver.Printable(err.Error())
		s.Failures++
		return
	}
	s.Time, s.Error = time.Now(), ""
}

// stale says why the source's last answer no longer counts, or "" if it does.
func (s *Source) stale(now time.Time) string {
	switch {
	case s.Error != "":
		return s.Error
	case s.Time.IsZero():
		return "not asked yet"
	case now.Sub(s.Time) > MaxAge:
		return "its last answer is too old"
	}
	return ""
}
