package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset/lock"
)

// DefaultSDKTimeout is how long the SDK may take to answer.
const DefaultSDKTimeout = 20 * time.Second

// SDKTimeout returns how long the SDK may take to answer.
func (m *Manager) SDKTimeout() time.Duration { return m.options.SDKTimeout }

// Inventory asks the SDK, if there is one. If it fails, its values are withheld and the host has a finding.
func (m *Manager) Inventory(ctx context.Context) {
	asked := m.beginAsking()
	resettingBefore := m.resettingNow()
	reports, err := m.askSDK(ctx)
	if errors.Is(err, driver.ErrUnsupported) && !m.hasSDK() || ctx.Err() != nil {
		return
	}
	if m.ignoresAnswer != nil && m.ignoresAnswer(ctx, reports, err) {
		return
	}
	if errors.Is(err, driver.ErrEmptyList) && m.allCardsInVMs(ctx) {
		err = nil
	}
	var missed []driver.Address
	if checker, ok := m.backend.(driver.AccessChecker); ok && err == nil {
		missed = checker.MissedBySDK(reports)
	}
	var groups []driver.Group
	if lister, ok := m.backend.(driver.GroupLister); ok {
		groups = lister.ListedGroups()
	}
	resettingAfter := m.resettingNow()

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources.SDK == nil {
		m.sources.SDK = &Source{}
	}
	m.sources.SDK.record(err)
	m.sources.SDK.Empty = errors.Is(err, driver.ErrEmptyList)
	m.sources.SDK.Machine = ""
	if named, ok := errors.AsType[*driver.MachineError](err); ok {
		m.sources.SDK.Machine = named.Machine
	}
	if err != nil {
		return
	}
	m.listedGroups = groups
	m.sources.SDK.Seconds = time.Since(asked).Round(time.Millisecond).Seconds()
	m.sdkBegan = asked
	m.forgetOldPartition(reports)
	m.takeReports(reports)
	for _, e := range m.entries {
		// A card keeps its last verdict if it was being reset, or may have come back while the SDK was looking.
		wasAway := e.contact == Silent || e.reading.NoDriver || e.reading.InVM || e.cameBack.After(asked)
		unsettled := resettingBefore[e.address] || resettingAfter[e.address] || wasAway
		if e.report != nil || !unsettled {
			e.missedBySDK = slices.Contains(missed, e.address)
		}
	}
	m.dropSecondFunctions()
	m.arrange()
}

func (m *Manager) askSDK(ctx context.Context) ([]driver.Report, error) {
	limited, cancel := deadline.WithTimeout(ctx, m.options.SDKTimeout)
	defer cancel()
	logged := m.resetLogTime()
	m.mu.Lock()
	m.sdkAsked = time.Now()
	m.resetsLogged = logged
	m.mu.Unlock()

	usedBefore := processorTime(m.backend)
	reports, err := m.backend.Inventory(limited)
	m.sdkCost.Store(int64(processorTime(m.backend) - usedBefore))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the SDK did not answer within %v: %w", m.options.SDKTimeout, err)
	}
	return reports, err
}

func (m *Manager) hasSDK() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sources.SDK != nil
}

// allCardsInVMs reports whether the SDK is right to list nothing. It may have to wait for the cards to be read.
func (m *Manager) allCardsInVMs(ctx context.Context) bool {
	m.Read(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.entries) > 0 && !slices.ContainsFunc(m.entries, func(e *entry) bool { return !e.reading.InVM })
}

// resettingNow returns the devices that any process is resetting.
func (m *Manager) resettingNow() map[driver.Address]bool {
	markers := m.locker.Resetting()
	resetting := map[driver.Address]bool{}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.entries {
		if markers.Has(e.address) {
			resetting[e.address] = true
		}
	}
	return resetting
}

// forgetOldPartition lets a watcher start afresh when its partition has been made anew, without some of its IPUs.
func (m *Manager) forgetOldPartition(reports []driver.Report) {
	if !m.following || len(reports) == 0 || !reports[0].InListing || !driver.IsPartitionSize(len(reports)) {
		return
	}
	hasLeft := func(e *entry) bool {
		isReported := slices.ContainsFunc(reports, func(r driver.Report) bool { return r.Device.Address == e.address })
		return e.address.Remote() && !isReported && !slices.Contains(m.options.ExpectAddresses, e.address)
	}
	if !slices.ContainsFunc(m.entries, hasLeft) {
		return
	}
	maps.DeleteFunc(m.byAddress, func(_ driver.Address, e *entry) bool { return hasLeft(e) })
	m.entries = slices.DeleteFunc(m.entries, hasLeft)
	m.groups = nil
	for _, e := range m.entries {
		e.id = noID
	}
}

func (m *Manager) takeReports(reports []driver.Report) {
	for _, e := range m.entries {
		e.report = nil
		e.sdkID = nil
	}
	m.sources.SDK.Warning = ""
	for _, report := range reports {
		e := m.entry(report.Device.Address)
		e.sdkID = new(report.ID)
		if report.Unreachable {
			e.fromSDK = fillMissing(report.Device, e.fromSDK)
			continue
		}
		if e.secondFunction {
			e.secondFunction = false
			e.id = noID
			m.entries = append(m.entries, e)
		}
		if serial := report.Device.Serial; serial != "" && e.fromSDK.Serial != "" && serial != e.fromSDK.Serial {
			e.forgetCard()
		}
		e.report = &report
		e.fromSDK = fillMissing(report.Device, e.fromSDK)
		m.sources.SDK.Warning = report.Warning
	}
}

// sdkTrouble says why the SDK's last answer no longer counts, or returns "" if it does or there is no SDK.
// An answer does not grow too old while the next one is on its way, however slow the SDK is.
func (m *Manager) sdkTrouble(now time.Time) string {
	sdk := m.sources.SDK
	if sdk == nil {
		return ""
	}
	if m.sdkAsked.After(sdk.Time) && now.Sub(m.sdkAsked) < m.options.SDKTimeout+MaxAge {
		return sdk.stale(m.sdkAsked)
	}
	return sdk.stale(now)
}

func newLocker(backend driver.Backend, options Options) *lock.Locker {
	locker := &lock.Locker{MayReset: func(driver.Address, int, int) bool { return true }}
	if checker, ok := backend.(driver.AccessChecker); ok {
		locker.MayReset = checker.MayReset
	}
	if options.LockDir != "" {
		locker.Folders = append(locker.Folders, lock.Folder{Path: options.LockDir, Host: options.LockName})
	}
	if options.StateDir != "" {
		locker.Folders = append(locker.Folders, lock.Folder{Path: options.StateDir})
	}
	return locker
}
