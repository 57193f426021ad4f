package devicemgr

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
)

// askWatcher returns the observations of Options.AskWatcher, or nil if there are none. It leaves out the answers that
// the manager must get for itself.
func (m *Manager) askWatcher(ctx context.Context) *Observations {
	if m.options.AskWatcher == nil {
		return nil
	}
	seen, err := m.options.AskWatcher(ctx)
	if err != nil {
		return nil
	}
	if !isRecent(seen.Searched) {
		seen.Searched = time.Time{}
	}
	if seen.SDK != nil && !m.mayBorrowSDK(seen) {
		seen.SDK = nil
	}
	return seen
}

// isRecent refuses a time in the future too, which means that the clock was set back.
func isRecent(moment time.Time) bool {
	age := time.Since(moment)
	return age >= 0 && age <= MaxAge
}

func (m *Manager) mayBorrowSDK(seen *Observations) bool {
	// Without the watcher's holders the backend must search, and for that it needs an answer of its own from the SDK.
	if seen.Searched.IsZero() || seen.SDK.Time.After(time.Now()) {
		return false
	}
	log, err := os.Stat(filepath.Join(m.options.StateDir, resetlog.FileName))
	if err == nil && !log.ModTime().Before(seen.SDK.Began) {
		return false
	}

	// The SDK's ids change when a card comes or goes, and they must be the ones that gc-reset will find.
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.entries {
		if e.listed && seen.device(e.address) == nil {
			return false
		}
	}
	return !slices.ContainsFunc(seen.Devices, func(d ObservedDevice) bool {
		e := m.byAddress[d.Address]
		return d.Report != nil && d.FromBus.Address != "" && (e == nil || !e.listed)
	})
}

// borrowSDK takes the watcher's answer from the SDK, and reports whether it has one.
func (m *Manager) borrowSDK(seen *Observations) bool {
	if seen == nil || seen.SDK == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sdkAsked = seen.SDK.LastAsked
	m.sdkBegan = seen.SDK.Began
	if m.sdkIsBorrowed() && m.sources.SDK.Time.Equal(seen.SDK.Time) {
		return true
	}
	source := seen.SDK.Source
	source.FromExporter = true
	m.sources.SDK = &source
	var reports []driver.Report
	for i := range seen.Devices {
		if d := &seen.Devices[i]; d.Report != nil {
			reports = append(reports, d.report())
		}
	}
	m.takeReports(reports)
	for _, e := range m.entries {
		d := seen.device(e.address)
		e.missedBySDK = d != nil && d.MissedBySDK
	}
	m.dropSecondFunctions()
	m.arrange()
	return true
}

func (m *Manager) sdkIsBorrowed() bool { return m.sources.SDK != nil && m.sources.SDK.FromExporter }

// borrowUsage returns the watcher's usage of each device, or nil if it has none. It also reports whether that leaves
// nothing for a search to find.
func (m *Manager) borrowUsage(seen *Observations) (usage map[driver.Address]driver.Usage, complete bool) {
	// A simulator's search is instant, and sees everything.
	if seen == nil || seen.Searched.IsZero() || m.backend.Describe().Simulated {
		return nil, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	usage = map[driver.Address]driver.Usage{}
	complete = true
	for _, e := range m.entries {
		if !e.listed && e.report == nil {
			continue
		}
		d := seen.device(e.address)
		// Who has an IPU of an IPU-POD is part of the SDK's answer.
		if d == nil || d.Usage.Use == "" || e.address.Remote() && seen.SDK == nil {
			complete = false
			continue
		}
		usage[e.address] = d.usage()
		complete = complete && isCertain(d.usage())
	}
	return usage, complete
}

func isCertain(usage driver.Usage) bool {
	expired := !usage.Expires.IsZero() && time.Now().After(usage.Expires)
	return usage.Use == driver.Busy || usage.Use == driver.Idle && usage.Unconfirmed == "" && !expired
}

// combineUsage adds the result of the manager's own search to what it borrowed. Either may see more than the other.
// A search that lacks the SDK's answer can show that a device is busy, but not that it is idle.
func combineUsage(borrowed, own map[driver.Address]driver.Usage, lacksSDK bool) {
	for address, usage := range own {
		theirs, known := borrowed[address]
		if !known || usage.Use == driver.Busy && theirs.Use != driver.Busy || !isCertain(theirs) && !lacksSDK {
			borrowed[address] = usage
		}
	}
}

// borrowMemory takes what the watcher knows only from having watched: rising errors, findings that last, and devices
// that have gone. The devices that are present have their ids by now, so those are the same as without a watcher.
func (m *Manager) borrowMemory(seen *Observations) {
	if seen == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	sdk := m.sources.SDK
	for i := range seen.Devices {
		d := &seen.Devices[i]
		if d.FromBus.Address == "" && (sdk == nil || sdk.Time.IsZero()) {
			continue // An IPU of an IPU-POD must wait for its id from the SDK.
		}
		e := m.entry(d.Address)
		if !e.onBus() {
			e.fromBus = d.FromBus
		}
		if sdk != nil && !e.everInSDK() {
			e.fromSDK = d.factsFromSDK()
		}
		if sdk != nil && sdk.Error != "" {
			e.missedBySDK = d.MissedBySDK
		}
		e.borrowRise(d)
		for _, finding := range d.Findings {
			belowOwnLimit := finding.Code == Hot && m.hotCelsius() > seen.HotCelsius
			if !belowOwnLimit && !hasFinding(e.findings, finding.Code) {
				e.findings = append(slices.Clip(e.findings), finding)
			}
		}
		e.lastHot = later(e.lastHot, d.LastHot)
	}
	m.arrange()
}

// borrowRise takes the time at which the watcher saw the error counters rise, unless they have risen again since.
func (e *entry) borrowRise(d *ObservedDevice) {
	e.reading.ErrorsRose = later(e.reading.ErrorsRose, d.ErrorsRose)
	total, _ := e.reading.Total()
	if d.ErrorTotal != nil && total > *d.ErrorTotal {
		e.reading.ErrorsRose = e.readAt
	}
}

func (m *Manager) hotCelsius() float64 { return cmp.Or(m.options.HotCelsius, DefaultHotCelsius) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
