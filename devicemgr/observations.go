package devicemgr

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Observations are what a manager that keeps watching can lend to another manager of the same host: the answers that
// are slow to get, and what shows only over time. Their JSON leaves nothing out.
type Observations struct {
	// SDK is nil if there is none, or if the watcher's last answer does not count. NoSDKAnswer then says why.
	SDK         *ObservedSDK `json:"sdk"`
	NoSDKAnswer string       `json:"no_sdk_answer,omitempty"`
	// Searched is when holders were last searched for, or zero if that failed.
	Searched time.Time        `json:"searched"`
	Devices  []ObservedDevice `json:"devices"`
	// HotCelsius is the limit by which the watcher finds a die hot.
	HotCelsius float64 `json:"hot_celsius"`
}

// ObservedSDK is the state of the SDK's last answer.
type ObservedSDK struct {
	Source
	Began     time.Time `json:"began"`      // the call that gave the answer
	LastAsked time.Time `json:"last_asked"` // later than Began while the next answer is on its way
}

// ObservedDevice is a device that the watcher has seen, even if it has gone since.
type ObservedDevice struct {
	Address driver.Address `json:"address"`
	FromBus driver.Device  `json:"from_bus,omitzero"`
	// FromSDK is set only for a device that the SDK lists no longer.
	FromSDK driver.Device `json:"from_sdk,omitzero"`

	Report       *driver.Report `json:"report"`
	FaultUnread  bool           `json:"fault_unread,omitempty"`
	ParityUnread bool           `json:"parity_unread,omitempty"`
	MissedBySDK  bool           `json:"missed_by_sdk,omitempty"`

	Usage       driver.Usage `json:"usage"` // its Use is "" if the device was not there to look at
	Unconfirmed string       `json:"unconfirmed,omitempty"`
	Expires     time.Time    `json:"expires,omitzero"`

	ErrorTotal *int      `json:"error_total"`
	ErrorsRose time.Time `json:"errors_rose,omitzero"`
	Findings   []Finding `json:"findings,omitempty"`
	LastHot    time.Time `json:"last_hot,omitzero"`
}

// searchWait is how long Observe waits for its search. A search of 10,000 processes takes a third of that.
const searchWait = 500 * time.Millisecond

// Observe returns what the manager has seen, for another's Options.AskWatcher. It first looks for changes of holders,
// and asks neither the SDK nor any device. It fails until the first survey has ended.
func (m *Manager) Observe(ctx context.Context) (*Observations, error) {
	m.mu.Lock()
	surveyed := m.started && !m.lastSearch.IsZero()
	m.mu.Unlock()
	if !surveyed {
		return nil, errors.New("it has only just started")
	}
	m.refreshHolders(ctx)
	resetting := m.resettingNow()

	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if len(resetting) > 0 {
		m.resetSeen = now
	}
	seen := &Observations{HotCelsius: m.hotCelsius(), NoSDKAnswer: m.whyNotLendSDK(now)}
	if seen.NoSDKAnswer == "" {
		seen.SDK = &ObservedSDK{Source: *m.sources.SDK, Began: m.sdkBegan, LastAsked: m.sdkAsked}
	}
	if m.sources.Holders.stale(now) == "" {
		seen.Searched = m.sources.Holders.Time
	}
	for _, e := range m.byAddress {
		if e.onBus() || e.everInSDK() {
			seen.Devices = append(seen.Devices, e.observed(m.usage[e.address]))
		}
	}
	slices.SortFunc(seen.Devices, func(a, b ObservedDevice) int { return a.Address.Compare(b.Address) })
	return seen, nil
}

// refreshHolders waits briefly for a search. Callers take turns, so that many of them cannot delay the manager's own
// searches. A search goes on when its caller stops waiting, since one that is cut short has to be made again.
func (m *Manager) refreshHolders(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, searchWait)
	defer cancel()
	select {
	case m.refreshing <- struct{}{}:
	case <-limited.Done():
		return
	}
	done := make(chan struct{})
	go func() {
		m.findHolders(context.WithoutCancel(ctx), driver.Changes, nil)
		<-m.refreshing
		close(done)
	}()
	select {
	case <-done:
	case <-limited.Done():
	}
}

// whyNotLendSDK says why another manager should ask the SDK itself, or returns "".
func (m *Manager) whyNotLendSDK(now time.Time) string {
	if m.sources.SDK == nil {
		return "there is no SDK"
	}
	if trouble := m.sdkTrouble(now); trouble != "" {
		return trouble
	}
	if m.resetSeen.After(m.sdkBegan) {
		return "the SDK's answer is older than the last reset"
	}
	for _, e := range m.entries {
		if e.cameBack.After(m.sdkBegan) {
			return "a card has appeared since the SDK's answer"
		}
		usable := e.listed && e.contact == Answering && !e.reading.NoDriver && !e.reading.InVM
		if usable && e.report == nil && !e.missedBySDK {
			return "the SDK has no access to " + string(e.address)
		}
	}
	return ""
}

func (e *entry) observed(usage driver.Usage) ObservedDevice {
	d := ObservedDevice{
		Address: e.address, FromBus: e.fromBus, Report: e.report, MissedBySDK: e.missedBySDK,
		Usage: usage, Unconfirmed: usage.Unconfirmed, Expires: usage.Expires,
		ErrorsRose: e.reading.ErrorsRose, Findings: e.findings, LastHot: e.lastHot,
	}
	if e.report == nil {
		d.FromSDK = e.fromSDK
		d.FromSDK.Attributes = nil // They are withheld without a report.
	} else {
		d.FaultUnread = e.report.Reading.FaultUnread
		d.ParityUnread = e.report.Reading.ParityUnread
	}
	if total, known := e.reading.Total(); known {
		d.ErrorTotal = &total
	}
	return d
}

// report returns the device's report with the fields that its JSON lacks.
func (d *ObservedDevice) report() driver.Report {
	report := *d.Report
	report.Reading.FaultUnread = d.FaultUnread
	report.Reading.ParityUnread = d.ParityUnread
	return report
}

func (d *ObservedDevice) factsFromSDK() driver.Device {
	if d.Report != nil {
		return d.Report.Device
	}
	return d.FromSDK
}

// usage returns the device's usage with the fields that its JSON lacks.
func (d *ObservedDevice) usage() driver.Usage {
	usage := d.Usage
	usage.Unconfirmed = d.Unconfirmed
	usage.Expires = d.Expires
	return usage
}

// device returns the device at an address, or nil. The observations may be nil.
func (o *Observations) device(address driver.Address) *ObservedDevice {
	if o == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(o.Devices, address, func(d ObservedDevice, address driver.Address) int {
		return d.Address.Compare(address)
	})
	if !found {
		return nil
	}
	return &o.Devices[i]
}
