package devicemgr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// A Caller is another program on the host, with its own settings. They mean what they mean in Options.
type Caller struct {
	Expect          int              `json:"expect"`
	ExpectAddresses []driver.Address `json:"expect_addresses"`
	Order           []driver.Address `json:"order"`
	HotCelsius      float64          `json:"hot_celsius"`
	HasSDK          bool             `json:"has_sdk"`
}

// HostFor is Host as the caller would find it, if it started now and had all of this manager's answers. The ids are
// therefore those that the caller's gc-reset would use. Devices that have gone come after the others.
func (m *Manager) HostFor(caller Caller) Host {
	options := m.options
	options.Expect = caller.Expect
	options.ExpectAddresses = caller.ExpectAddresses
	options.Order = caller.Order
	options.HotCelsius = caller.HotCelsius
	resetting := m.locker.Resetting()
	m.consultRecord(resetting, nil)
	view := New(m.backend, options)
	view.started = true
	view.ignoresSDKIDs = !caller.HasSDK
	view.copyAnswers(m, caller)
	view.takeRecord(view.record)
	if !caller.HasSDK { // Only the SDK shows that a second function is no IPU, so it takes an id.
		view.number()
	}
	view.entries = slices.DeleteFunc(view.entries, func(e *entry) bool { return e.secondFunction })
	view.arrange()
	return view.compose(resetting)
}

// copyAnswers copies what a watcher knows of the devices that it has seen.
func (m *Manager) copyAnswers(watcher *Manager, caller Caller) {
	watcher.mu.Lock()
	defer watcher.mu.Unlock()
	m.sources = watcher.sources
	if sdk := watcher.sources.SDK; sdk != nil {
		m.sources.SDK = new(*sdk)
	}
	m.sdkAsked = watcher.sdkAsked
	m.sdkBegan = watcher.sdkBegan
	m.usage = watcher.usage
	m.listedGroups = watcher.listedGroups
	m.record = watcher.record
	m.secondFunctions = watcher.secondFunctions
	toleratesMore := cmp.Or(caller.HotCelsius, DefaultHotCelsius) > cmp.Or(watcher.options.HotCelsius, DefaultHotCelsius)

	for _, known := range watcher.byAddress {
		e := *known
		e.id = noID
		if toleratesMore {
			e.findings = slices.DeleteFunc(slices.Clone(e.findings), func(f Finding) bool { return f.Code == Hot })
		}
		switch {
		case !e.onBus() && !e.everInSDK(): // Only the watcher's settings or the record name it.
		case e.address.Remote() && !caller.HasSDK: // The caller cannot reach it.
		case e.listed || e.report != nil || m.byAddress[e.address] != nil || !e.secondFunction:
			*m.entry(e.address) = e
		}
	}
}

// ErrBehind means that the SDK's next answer will bring a manager up to date.
var ErrBehind = errors.New("its SDK has not answered")

// CheckCurrent says why a new survey could find more than this manager knows, or returns nil.
func (m *Manager) CheckCurrent() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isBlind() {
		return errors.New("it cannot tell which IPUs are free")
	}
	if m.sources.SDK == nil {
		return nil
	}
	if m.sdkTrouble(time.Now()) != "" {
		return errors.New("its SDK is failing")
	}
	// A slow SDK is waited for, but not one that has begun to hang.
	usual := time.Duration(m.sources.SDK.Seconds * float64(time.Second))
	if time.Since(m.sources.SDK.Time) > m.sources.SDK.longestWait()+max(2*usual, 2*time.Second) {
		return fmt.Errorf("%w in its usual time", ErrBehind)
	}
	if m.resetSeen.After(m.sdkBegan) || !m.resetLogTime().Before(m.sdkBegan) {
		return fmt.Errorf("%w since the last reset", ErrBehind)
	}
	for _, e := range m.entries {
		// The SDK's ids change when a card comes or goes.
		if e.cameBack.After(m.sdkBegan) || e.onBus() && !e.listed && e.report != nil {
			return fmt.Errorf("%w since a card came or went", ErrBehind)
		}
		if e.isUsable() && e.report == nil && !e.missedBySDK {
			return fmt.Errorf("its SDK has no access to %s", e.address)
		}
	}
	return nil
}

// isBlind reports whether the search for holders leaves every free card in doubt, as it does without privileges. One
// card's trouble is its own, and another search would meet it too.
func (m *Manager) isBlind() bool {
	inDoubt := false
	for _, e := range m.entries {
		usage := m.usageOf(e, time.Now(), "")
		switch {
		case !e.isUsable() || usage.Use == driver.Busy:
		case usage.Use == driver.Idle && usage.Unconfirmed == "":
			return false
		default:
			inDoubt = true
		}
	}
	return inDoubt
}

// isUsable reports whether the card is on the bus, answers, and has our driver.
func (e *entry) isUsable() bool {
	return e.listed && e.contact == Answering && !e.reading.NoDriver && !e.reading.InVM
}
