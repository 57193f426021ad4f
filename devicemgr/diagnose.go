package devicemgr

import (
	"fmt"
	"slices"
	"strings"
	"time"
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
	NoDriver        Code = "no-driver"
	DeviceError     Code = "device-error"
	LinkDegraded    Code = "link-degraded"
	NeedsParityInit Code = "needs-parity-init"
	Hot             Code = "hot"
	PCIeErrors      Code = "pcie-errors"
	Resetting       Code = "resetting"
)

// Findings of the host.
const (
	MissingDevices Code = "missing-devices"
	SDKUnavailable Code = "sdk-unavailable"
)

// errorWindow is how long after a counter rose that is still a finding.
const errorWindow = time.Minute

// Finding is something wrong, and what to do about it.
type Finding struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// Has reports whether the device has such a finding.
func (d *Device) Has(code Code) bool {
	return slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Code == code })
}

// Diagnose says what is wrong with a device, the worst first. It looks at nothing but its arguments, so a finding
// ends when its cause does. A value that is missing is never a finding.
func Diagnose(d *Device, now time.Time) (Health, []Finding) {
	health, findings := OK, []Finding{}
	add := func(severity Health, code Code, message, remedy string) {
		if health != Failed {
			health = severity
		}
		findings = append(findings, Finding{code, message, strings.ReplaceAll(remedy, "ADDRESS", string(d.Address))})
	}

	switch {
	case d.Resetting: // it is not expected to answer
	case d.Contact == Absent && d.Address.Remote():
		add(Failed, Lost, d.ContactReason, "check the partition, and the network to the machine of ADDRESS")
	case d.Contact == Absent || d.Contact == Silent:
		add(Failed, Lost, d.ContactReason,
			"look for ADDRESS in dmesg, then power-cycle the host; if it stays lost, reseat the card")
	case d.Contact == Overdue:
		add(Failed, Unresponsive, d.ContactReason, "run gc-reset -d ADDRESS; if that fails, power-cycle the host")
	}
	if d.NoDriver && !d.Resetting {
		add(Failed, NoDriver, "no kernel driver has it",
			"run sudo modprobe ipu_driver; if that is loaded already, look for ADDRESS in dmesg")
	}
	if d.Fault != "" {
		add(Failed, DeviceError, "it reports an error: "+d.Fault,
			"run gc-reset -d ADDRESS; if the error stays, power-cycle the host")
	}
	if d.Resetting {
		add(Degraded, Resetting, "gc-reset is resetting it", "wait; gc-reset --history -d ADDRESS tells how that ends")
	}
	if below(d.LinkWidth, d.BestLinkWidth) || below(d.LinkSpeed, d.BestLinkSpeed) {
		add(Degraded, LinkDegraded,
			fmt.Sprintf("its link runs at %s, though both ends can do %s",
				DescribeLink(d.LinkSpeed, d.LinkWidth), DescribeLink(d.BestLinkSpeed, d.BestLinkWidth)),
			"with the host off, reseat the card at ADDRESS, and check its riser and the slot's firmware settings")
	}
	if d.NeedsParityInit {
		add(Degraded, NeedsParityInit, "its tile memory has no parity yet, as after a reboot", "run gc-reset -p -d ADDRESS")
	}
	if d.DieCelsius != nil && d.DieLimitCelsius != nil && *d.DieCelsius >= *d.DieLimitCelsius {
		add(Degraded, Hot, fmt.Sprintf("its die is at %.1f C, and its limit is %g C", *d.DieCelsius, *d.DieLimitCelsius),
			"check the fans and the airflow to the card at ADDRESS, which has no fan of its own")
	}
	if !d.ErrorsRose.IsZero() && now.Sub(d.ErrorsRose) < errorWindow {
		total, _ := d.Total()
		add(Degraded, PCIeErrors, fmt.Sprintf("its PCIe error counters rose within the last minute, to %d", total),
			"look for AER reports on ADDRESS in dmesg; if they go on, reseat the card")
	}
	return health, findings
}

func diagnoseHost(h *Host) []Finding {
	findings := []Finding{}
	var absent []string
	for i := range h.Devices {
		if h.Devices[i].Contact == Absent && !h.Devices[i].Resetting {
			absent = append(absent, string(h.Devices[i].Address))
		}
	}
	if present := len(h.Devices) - len(absent); present < h.Expected {
		message := fmt.Sprintf("%d of the %d expected IPUs are present", present, h.Expected)
		if len(absent) > 0 {
			message += "; absent: " + strings.Join(absent, ", ")
		}
		findings = append(findings, Finding{MissingDevices, message,
			"look in dmesg, then power-cycle the host; if a card was taken out, update expect (gc-info --print-config)"})
	}
	if sdk := h.Sources.SDK; sdk != nil && sdk.Error != "" {
		findings = append(findings, Finding{SDKUnavailable, sdk.Error,
			"run the SDK's gc-inventory by hand to see why; sdk_env and sdk_timeout in the settings file give it " +
				"its environment and more time"})
	}
	return findings
}

func below[T int | float64](value, best *T) bool {
	return value != nil && best != nil && *value < *best
}

// DescribeLink prints a link as "8 GT/s x8", leaving out what is not known.
func DescribeLink(speed *float64, width *int) string {
	var parts []string
	if speed != nil {
		parts = append(parts, fmt.Sprintf("%g GT/s", *speed))
	}
	if width != nil {
		parts = append(parts, fmt.Sprintf("x%d", *width))
	}
	return strings.Join(parts, " ")
}
