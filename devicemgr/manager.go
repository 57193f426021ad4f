// Package devicemgr gives one view of a host's IPUs, whichever backend drives them. It merges the backend's
// sources, numbers devices and groups as the vendor does, diagnoses them, and attaches to them.
//
// Most programs need only Survey and Attach. One that keeps watching runs FollowSDK, calls List, Read and
// FindHolders each at its own pace, and Host for the result; package telemetry does that.
package devicemgr

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset"
	"example.com/gctools/internal/reset/lock"
)

const (
	// ReadTimeout is how long a device has to answer before it is unresponsive.
	ReadTimeout = time.Second
	// MaxAge is how old an answer may be before it is withheld.
	MaxAge = 15 * time.Second
)

// Options say what the backend cannot know. The zero value is ready to use.
type Options struct {
	// Expect is how many IPUs the host should have.
	Expect int
	// ExpectAddresses says which. Each gets a row even while it is absent.
	ExpectAddresses []driver.Address
	// Order is the IPUs' physical order, for groups. Without it, slot numbers decide.
	Order []driver.Address
	// HotCelsius is the limit of a die that states none itself; DefaultHotCelsius if zero.
	HotCelsius float64
	// SDKTimeout is how long the SDK may take to answer; DefaultSDKTimeout if zero.
	SDKTimeout time.Duration
	// OnFirstSDKCall, if set, is called before the first call of the SDK. The function that it returns is called after.
	OnFirstSDKCall func() (ended func())

	// KnownBusy, if set, returns the devices that another source knows to be in use. It is asked after each search, and
	// can only make a device busy.
	KnownBusy func(context.Context, driver.Search) []Device

	// StateDir is the folder of the reset log and of the cards' record.
	StateDir string
	// Cards describe the host to that record, which the manager reads, and adds to if it may.
	Cards cardlog.Options
	// LastUser, if set, returns the user whose job has just left an IPU, where another source knows that, or "".
	LastUser func(driver.Address) string
	// HidesProcesses, if set, reports whether users may not see each other's processes. The log is then private.
	HidesProcesses func() bool
	// LockDir is a folder for lock files that all users share, such as /run/lock. Resets put such files there and in
	// StateDir, so at least one of the two is needed to reset, or to see that another process is resetting.
	LockDir string
	// LockName tells this host's lock files from those of another that shares LockDir. It is usually empty.
	LockName string
}

// Manager is safe for concurrent use.
type Manager struct {
	backend driver.Backend
	options Options
	locker  *lock.Locker
	resets  reset.Queue
	cards   *cardlog.Log // nil without a state folder

	ignoresSDKIDs bool // it numbers the devices as on a host without an SDK

	sdkCost atomic.Int64 // the processor time of the last call
	// costOfRound is that, or the cost of all the managers that share its allowance.
	costOfRound func() time.Duration
	searched    chan struct{} // tells FollowSDK of each search for holders
	// ignoresAnswer, if set, reports whether an answer of the SDK is to be ignored, because the partition has gone.
	ignoresAnswer func(context.Context, []driver.Report, error) bool

	starting   sync.Mutex    // held through the first listing
	searching  chan struct{} // held through a search for holders, however long it hangs
	consulting deadline.Lock // held while the cards' record is consulted

	mu              sync.Mutex
	started         bool // the first listing is done, and devices have ids; it changes only under both locks
	entries         []*entry
	byAddress       map[driver.Address]*entry
	groups          []Group
	noGroups        string
	sources         Sources
	record          *cardlog.View // as last consulted, or nil
	listed          time.Time     // when the last listing of the bus began
	sdkAsked        time.Time     // when the latest call of the SDK began
	sdkBegan        time.Time     // when the call began that gave its last answer
	lastSearch      time.Time     // when the search began that gave usage
	resetSeen       time.Time     // when a device was last seen being reset
	changed         time.Time     // when a process of this host last took or left a device, or a card left the bus
	resetsLogged    time.Time     // the reset log's time at sdkAsked
	functionsOnBus  int           // in the last listing
	following       bool          // FollowSDK has been called
	listedGroups    []driver.Group
	secondFunctions []driver.Address // replaced, never changed
	usage           map[driver.Address]driver.Usage
}

// New returns a manager that has asked the backend nothing yet.
func New(backend driver.Backend, options Options) *Manager {
	options.Expect = max(options.Expect, len(options.ExpectAddresses))
	options.SDKTimeout = cmp.Or(options.SDKTimeout, DefaultSDKTimeout)
	m := &Manager{
		consulting: deadline.NewLock(),
		backend:    backend,
		options:    options,
		locker:     newLocker(backend, options),
		searching:  make(chan struct{}, 1),
		searched:   make(chan struct{}, 1),
		byAddress:  map[driver.Address]*entry{},
	}
	m.costOfRound = m.ownCost
	if options.StateDir != "" {
		m.cards = cardlog.Open(options.StateDir, options.Cards)
	}
	for _, address := range options.ExpectAddresses {
		m.entry(address)
	}
	return m
}

// Describe says what kind of backend the manager has.
func (m *Manager) Describe() driver.Description { return m.backend.Describe() }

// StateDir returns the folder of the reset log, or "".
func (m *Manager) StateDir() string { return m.options.StateDir }

// Survey asks every source afresh. A device or an SDK that fails is a finding in the result, not an error.
func (m *Manager) Survey(ctx context.Context) (Host, error) { return m.SurveyWith(ctx, driver.Afresh) }

// SurveyWith is Survey with a choice of search. A program that will go on watching starts with driver.Changes, which
// saves it a second search of all processes.
func (m *Manager) SurveyWith(ctx context.Context, search driver.Search) (Host, error) {
	return m.survey(ctx, search, true)
}

func (m *Manager) survey(ctx context.Context, search driver.Search, withSDK bool) (Host, error) {
	err := m.scanBus(ctx)
	if err != nil {
		return Host{}, err
	}
	m.readDevices(ctx, withSDK)
	m.FindHolders(ctx, search) // last, so that it is the freshest
	return m.Host(), ctx.Err()
}

// readDevices reads the devices and asks the SDK, side by side.
func (m *Manager) readDevices(ctx context.Context, withSDK bool) {
	began := time.Now()
	var reading sync.WaitGroup
	reading.Go(func() { m.Read(ctx) })
	if withSDK && !m.start(ctx) {
		m.Inventory(ctx)
	}
	reading.Wait()
	if time.Since(began) > 2*ReadTimeout { // The SDK was slow, so the readings are old by now.
		_ = m.scanBus(ctx) // A failure shows in the host's sources.
		m.Read(ctx)
	}
}

// List looks for devices on the bus, and reads none. The first call waits for the SDK, whose ids we keep.
func (m *Manager) List(ctx context.Context) error {
	if err := m.scanBus(ctx); err != nil {
		return err
	}
	m.start(ctx)
	return ctx.Err()
}

func (m *Manager) scanBus(ctx context.Context) error {
	began := m.beginAsking()
	devices, err := m.backend.List(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sources.Bus.record(err)
	if err != nil {
		return err
	}
	m.listed = began
	for _, e := range m.entries {
		e.listed = false
	}
	if len(devices) < m.functionsOnBus {
		m.changed = time.Now()
	}
	m.functionsOnBus = len(devices)
	for _, device := range devices {
		e := m.entry(device.Address)
		if m.started && !e.onBus() {
			e.cameBack = time.Now()
		}
		e.listed = true
		e.fromBus = fillMissing(device, e.fromBus)
	}
	m.arrange()
	return nil
}

// start takes the inventory and numbers the devices, unless that is done. It reports whether it asked.
// If the context ends first, it numbers nothing, because an id never changes.
func (m *Manager) start(ctx context.Context) bool {
	m.starting.Lock()
	defer m.starting.Unlock()
	if m.started {
		return false
	}
	if m.options.OnFirstSDKCall != nil {
		defer m.options.OnFirstSDKCall()()
	}
	m.Inventory(ctx)
	if ctx.Err() != nil {
		return true
	}
	if len(m.options.ExpectAddresses) > 0 { // An address from which a card has moved takes no id.
		m.observe(m.locker.Resetting(), nil)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = true
	m.arrange()
	return true
}

// entry returns the device's entry, and creates it if there is none. Only forgetOldPartition removes any.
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
	s.Time = time.Now()
	s.Error = ""
}

// stale says why the source's last answer no longer counts, or "" if it does.
func (s *Source) stale(now time.Time) string {
	switch {
	case s.Error != "":
		return s.Error
	case s.Time.IsZero():
		return "not asked yet"
	case now.Sub(s.Time) > MaxAge+s.Period()-InventoryPeriod:
		return "its last answer is too old"
	}
	return ""
}
