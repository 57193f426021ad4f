package devicemgr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// Health sums up a device's findings.
type Health string

const (
	OK Health = "ok"
	// Degraded is a device that needs attention, and can still be used.
	Degraded Health = "degraded"
	Failed   Health = "failed"
)

// Code names a kind of finding. Scripts and alerts match on it.
type Code string

// Findings of a device.
const (
	Lost            Code = "lost"
	Unresponsive    Code = "unresponsive"
	NoDriver        Code = "no-driver" // the host has it too, if several IPUs do
	SDKLost         Code = "sdk-lost"
	DeviceError     Code = "device-error"
	Drained         Code = "drained"
	Resetting       Code = "resetting"
	PCIeFatal       Code = "pcie-fatal"
	LinkDegraded    Code = "link-degraded"
	NeedsParityInit Code = "needs-parity-init"
	Hot             Code = "hot"
	PCIeErrors      Code = "pcie-errors"
)

// Findings of the host.
const (
	MachineLost      Code = "machine-lost"
	MissingDevices   Code = "missing-devices"
	SDKUnavailable   Code = "sdk-unavailable"
	RepeatedFailures Code = "repeated-failures"
	RecordUnreadable Code = "record-unreadable"
)

const (
	// DefaultHotCelsius is our own choice. The vendor has not published a limit.
	DefaultHotCelsius = 95
	// errorWindow is how long a rise of an error counter stays a finding.
	errorWindow = time.Minute
)

// Finding is something wrong, and what to do about it.
type Finding struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Machine is the one of an IPU-POD that a finding of the host is about.
	Machine string `json:"machine,omitempty"`
}

// A rule says when a device has one kind of finding.
type rule struct {
	code   Code
	health Health
	// check returns an empty message if the device shows no such fault. The remedy goes through Device.FillIn.
	check func(d *Device, now time.Time) (message, remedy string)
}

// rules are in the order in which findings are listed, the worst first.
var rules = []rule{
	{Lost, Failed, checkLost},
	{Unresponsive, Failed, checkUnresponsive},
	{NoDriver, Failed, checkDriver},
	{SDKLost, Failed, checkInSDK},
	{DeviceError, Failed, checkDeviceError},
	{Drained, Failed, checkDrains},
	{Resetting, Degraded, checkResetting},
	{PCIeFatal, Degraded, checkFatalErrors},
	{LinkDegraded, Degraded, checkLinks},
	{NeedsParityInit, Degraded, checkParity},
	{Hot, Degraded, checkHeat},
	{PCIeErrors, Degraded, checkRisingErrors},
}

// Diagnose says what a device's values show to be wrong, the worst first. It looks at nothing but its arguments.
// A value that is missing is never a finding.
func Diagnose(d *Device, now time.Time) (Health, []Finding) {
	findings := []Finding{}
	for _, rule := range rules {
		message, remedy := rule.check(d, now)
		if message == "" || d.Address.Remote() && slices.Contains(onlyForCards, rule.code) {
			continue
		}
		if d.Address.Remote() {
			remedy = cmp.Or(podRemedies[rule.code], remedy)
		}
		findings = append(findings, Finding{Code: rule.code, Message: message, Remedy: d.FillIn(remedy)})
	}
	return HealthOf(findings), findings
}

// HealthOf returns the health of a device that has these findings.
func HealthOf(findings []Finding) Health {
	if len(findings) == 0 {
		return OK
	}
	for _, rule := range rules {
		if rule.health == Failed && hasFinding(findings, rule.code) {
			return Failed
		}
	}
	return Degraded
}

// Compare orders the codes of a device's findings, the worst first.
func (c Code) Compare(other Code) int { return rank(c) - rank(other) }

func rank(code Code) int {
	return slices.IndexFunc(rules, func(r rule) bool { return r.code == code })
}

func hasFinding(findings []Finding, code Code) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == code })
}

func checkLost(d *Device, _ time.Time) (message, remedy string) {
	switch {
	case d.Resetting: // it is not expected to answer
	case d.Contact == Absent:
		return cmp.Or(d.ContactReason, "it does not answer"),
			"look for ADDRESS in dmesg, then power-cycle the host; if it stays lost, reseat the card; " +
				"if it was taken out, run gc-card forget ADDRESS"
	case d.Contact == Silent:
		return cmp.Or(d.ContactReason, "it does not answer"),
			"look for ADDRESS in dmesg, then power-cycle the host; if it stays lost, reseat the card"
	}
	return "", ""
}

func checkUnresponsive(d *Device, _ time.Time) (message, remedy string) {
	if d.Contact != Overdue || d.Resetting {
		return "", ""
	}
	return cmp.Or(d.ContactReason, overdueReason), "run gc-reset -d ADDRESS; if that fails, power-cycle the host"
}

func checkDriver(d *Device, _ time.Time) (message, remedy string) {
	if !d.NoDriver || d.Resetting {
		return "", ""
	}
	return "no kernel driver has it", "run sudo modprobe ipu_driver; if that is loaded already, look for ADDRESS in dmesg"
}

func checkInSDK(d *Device, _ time.Time) (message, remedy string) {
	if !d.MissedBySDK || d.Resetting {
		return "", ""
	}
	return "it is on the PCI bus, but the SDK does not list it, so no job can use it",
		"look for ADDRESS in dmesg, and run the SDK's gc-inventory by hand; if it stays unlisted, power-cycle the host"
}

func checkDeviceError(d *Device, _ time.Time) (message, remedy string) {
	if d.Fault == "" {
		return "", ""
	}
	return "it reports an error: " + d.Fault, "run gc-reset -d ADDRESS; if the error stays, power-cycle the host"
}

func checkResetting(d *Device, _ time.Time) (message, remedy string) {
	if !d.Resetting {
		return "", ""
	}
	return "gc-reset is resetting it", "wait; gc-reset --history -d ADDRESS tells how that ends"
}

func checkFatalErrors(d *Device, _ time.Time) (message, remedy string) {
	if len(d.FatalSinceReset) == 0 {
		return "", ""
	}
	var counts, places []string
	for _, errors := range d.FatalSinceReset {
		place := "port " + string(errors.Port)
		if errors.Port == d.Address {
			place = "the IPU itself"
		}
		counts = append(counts, fmt.Sprintf("%d at %s", errors.Count, place))
		places = append(places, string(errors.Port))
	}
	return "fatal PCIe errors since the boot or its last reset: " + strings.Join(counts, ", "),
		"run gc-reset -d ADDRESS; if they come back, look for AER reports on " + strings.Join(places, " and ") +
			" in dmesg, and reseat the card"
}

func checkLinks(d *Device, _ time.Time) (message, remedy string) {
	if d.Suspended {
		return "", ""
	}
	var slow []string
	if d.Degraded() {
		slow = append(slow, "its link "+describeSlowLink(d.Link))
	}
	for _, link := range d.SwitchLinks {
		slow = append(slow, fmt.Sprintf("the link from port %s to its PCIe switch %s %s",
			link.Port, link.Switch, describeSlowLink(link.Link)))
	}
	remedy = "with the host off, reseat the card at ADDRESS, and check its riser and the slot's firmware settings"
	if len(d.SwitchLinks) > 0 {
		remedy = fmt.Sprintf("with the host off, reseat the card or riser at port %s, above ADDRESS, "+
			"and check the slot's firmware settings", d.SwitchLinks[0].Port)
	}
	return strings.Join(slow, "; "), remedy
}

func describeSlowLink(link driver.Link) string {
	return fmt.Sprintf("runs at %s, though both ends can do %s",
		driver.DescribeLink(link.LinkSpeed, link.LinkWidth), driver.DescribeLink(link.BestLinkSpeed, link.BestLinkWidth))
}

func checkParity(d *Device, _ time.Time) (message, remedy string) {
	if !d.NeedsParityInit {
		return "", ""
	}
	return "its tile memory has no parity yet, as after a reboot", "run gc-reset -p -d ADDRESS"
}

func checkHeat(d *Device, _ time.Time) (message, remedy string) {
	if d.DieCelsius == nil || *d.DieCelsius < d.HeatLimit() {
		return "", ""
	}
	limitName := "its limit"
	if d.DieLimitCelsius == nil {
		limitName = "the limit (hot_celsius)"
	}
	return fmt.Sprintf("its die is at %.1f C, and %s is %g C", *d.DieCelsius, limitName, d.HeatLimit()),
		"check the fans and the airflow to the card at ADDRESS, which has no fan of its own"
}

func checkRisingErrors(d *Device, now time.Time) (message, remedy string) {
	if d.ErrorsRose.IsZero() || now.Sub(d.ErrorsRose) >= errorWindow {
		return "", ""
	}
	total, _ := d.Total()
	return fmt.Sprintf("its PCIe error counters rose within the last minute, to %d", total),
		"look for AER reports on ADDRESS in dmesg; if they go on, reseat the card"
}
