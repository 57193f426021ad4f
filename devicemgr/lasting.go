package devicemgr

import (
	"slices"
	"time"
)

// coolingTime is how long a die stays hot once its source answers without a temperature. The SDK stops measuring
// when the job ends, so no reading would ever show that the die has cooled.
const coolingTime = 5 * time.Minute

// keepUnresolved adds to a device's findings each earlier one whose source has not shown it gone. A source that
// fails, or gives no value, must not turn a broken device into a healthy one.
func (e *entry) keepUnresolved(d *Device, now time.Time) {
	if d.Has(Hot) {
		e.lastHot = now
	}
	remembered := slices.Clone(d.Findings)
	for _, earlier := range e.findings {
		if d.Has(earlier.Code) || e.isResolved(earlier.Code, d, now) {
			continue
		}
		remembered = append(remembered, earlier)
		earlier.Message += " (when last read)"
		d.Findings = append(d.Findings, earlier)
	}
	e.findings = remembered
	slices.SortFunc(d.Findings, func(a, b Finding) int { return rank(a.Code) - rank(b.Code) })
	d.Health = HealthOf(d.Findings)
}

// isResolved reports whether the source of a finding has answered, given that the device's values no longer show it.
func (e *entry) isResolved(code Code, d *Device, now time.Time) bool {
	answering := d.Contact == Answering
	switch code {
	case Lost, Unresponsive:
		return d.Contact != Unasked
	case NoDriver:
		return answering || d.Resetting
	case DeviceError:
		return answering && e.hasReport(d) && !d.FaultUnread
	case NeedsParityInit:
		return answering && e.hasReport(d) && !d.ParityUnread
	case PCIeFatal:
		return answering
	case LinkDegraded:
		return d.LinkWidth != nil && d.LinkSpeed != nil
	case Hot:
		return d.DieCelsius != nil || answering && e.hasReport(d) && now.Sub(e.lastHot) > coolingTime
	}
	return true // the others follow from the manager's own memory, or end by themselves
}

// hasReport reports whether the device's values include the SDK's, if the SDK has ever listed it.
func (e *entry) hasReport(d *Device) bool { return d.InSDK || !e.everInSDK() }

// addRecordedError does for a command without a working SDK what keepUnresolved does for a watcher.
func (m *Manager) addRecordedError(d *Device) {
	if d.InSDK || d.Resetting || d.Contact != Answering || d.Has(DeviceError) || m.record == nil || m.Describe().Simulated {
		return
	}
	card := m.record.At(d.Address)
	if card == nil || !m.record.StandingOf(card).HasError {
		return
	}
	d.Findings = append(d.Findings, Finding{
		Code:    DeviceError,
		Message: "it reported an error when the SDK last read it",
		Remedy:  "with the SDK, run gc-info --health as root, and then gc-reset -d " + string(d.Address) + " if the error stays",
	})
	slices.SortFunc(d.Findings, func(a, b Finding) int { return rank(a.Code) - rank(b.Code) })
	d.Health = HealthOf(d.Findings)
}
