package devicemgr

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Host is all that is known of a host's IPUs at one moment. It is a plain value, which the manager never changes.
type Host struct {
	Devices  []Device  `json:"devices"` // in the order of CompareDevices
	Groups   []Group   `json:"groups"`
	NoGroups string    `json:"no_groups,omitempty"` // why several IPUs form none
	Expected int       `json:"expected,omitempty"`  // how many IPUs there should be; 0 if nobody has said
	Findings []Finding `json:"findings"`            // those of the host as a whole
	Sources  Sources   `json:"sources"`
	Record   Record    `json:"record,omitzero"`

	// AllPartitions means that the host has the IPUs of all of an IPU-POD's Partitions. Ids then start again in each.
	AllPartitions bool        `json:"all_partitions,omitempty"`
	Partitions    []Partition `json:"partitions,omitempty"`

	// SecondFunctions are the PCI functions of two-function cards that the SDK shows to be no IPUs.
	SecondFunctions []driver.Address `json:"second_functions,omitempty"`
}

// Device is one IPU: what it is, how it is, and who has it.
type Device struct {
	ID int `json:"id"`
	driver.Device

	// Card is the same for the IPUs of one board, and is the board's serial where that is known.
	Card string `json:"card"`
	// CardShare is 1, unless the IPU's partners on its board cannot be told. Then it has a Card of its own,
	// which stands for this part of the board, so that a sum over cards is right all the same.
	CardShare float64 `json:"card_share"`
	// InSDK means that the SDK answers and lists the device. Otherwise ID must not be passed to its tools.
	InSDK bool `json:"in_sdk,omitempty"`
	// SDKID is its id in the SDK's last answer, if InSDK is set. Unlike ID, it shifts when a card vanishes.
	SDKID int `json:"-"`
	// MissedBySDK means that the card is on the bus, and that the SDK had access to it but did not list it.
	MissedBySDK bool `json:"-"`
	// HotCelsius is the host's setting, which counts unless the device states a limit. It is 0 for the default.
	HotCelsius float64 `json:"hot_celsius,omitempty"`

	Contact       Contact   `json:"contact"`
	ContactReason string    `json:"contact_reason,omitempty"` // why it is not Answering
	ReadAt        time.Time `json:"read_at,omitzero"`         // when the oldest of its values was read
	Resetting     bool      `json:"resetting,omitempty"`      // gc-reset is at work on it
	driver.Reading
	// BeforeAttach lists the sensors whose values the SDK may have read before the present holders attached. Those
	// values say nothing about the holders.
	BeforeAttach []driver.Quantity `json:"before_attach,omitempty"`
	// FatalSinceReset is FatalOnPath, less what had been counted at the device's last successful reset.
	FatalSinceReset []driver.PortErrors `json:"-"`
	driver.Usage
	Standing

	Health   Health    `json:"health"`
	Findings []Finding `json:"findings"`
	// Available is the result of IsAvailable.
	Available bool `json:"available"`
}

// IsAvailable reports whether a job could have the device now: it is idle, not failed and not being reset.
// Attach, the dashboard and the schedulers all go by this.
func (d *Device) IsAvailable() bool {
	return d.Use == driver.Idle && d.Contact == Answering && d.Health != Failed && !d.Has(Resetting)
}

// WithoutDrains returns the device as it would be in service, for a tool that resets or tests it.
func (d *Device) WithoutDrains() Device {
	inService := *d
	inService.Drains = nil
	inService.Findings = slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return f.Code == Drained })
	inService.Health = HealthOf(inService.Findings)
	inService.Available = inService.IsAvailable()
	return inService
}

// MayUse reports whether this process may open the device, as far as that is known.
func (d *Device) MayUse() bool { return d.Accessible == nil || *d.Accessible }

// Has reports whether the device has such a finding.
func (d *Device) Has(code Code) bool { return hasFinding(d.Findings, code) }

// HeatLimit returns the temperature at which the die is hot.
func (d *Device) HeatLimit() float64 {
	if d.DieLimitCelsius != nil {
		return *d.DieLimitCelsius
	}
	return cmp.Or(d.HotCelsius, DefaultHotCelsius)
}

// Contact says whether a device answered when it was last asked.
type Contact string

const (
	Answering Contact = "answering"
	// Absent is a device that was seen or is expected, and is not on the bus or in the IPU-POD.
	Absent Contact = "absent"
	// Silent is a device that is on the bus, and reads as if it were not.
	Silent Contact = "silent"
	// Overdue is a device whose read has not come back in time.
	Overdue Contact = "overdue"
	// Unasked is a device that has not been read lately, as on an IPU-POD whose SDK is failing. It is no fault of its own.
	Unasked Contact = "unasked"
)

// Up reports whether the device answers and has a driver.
func (d *Device) Up() bool { return d.Contact == Answering && !d.NoDriver }

// String names the device for a message, as in "IPU 3 (0000:24:00.0)".
func (d *Device) String() string { return fmt.Sprintf("IPU %d (%s)", d.ID, d.Address) }

// Sources is the state of the bus listing, the search for holders and the SDK.
type Sources struct {
	Bus     Source  `json:"bus"`
	Holders Source  `json:"holders"`
	SDK     *Source `json:"sdk"` // nil where there is none
}

// Source is the state of one source.
type Source struct {
	Time     time.Time `json:"time,omitzero"`   // of its last answer
	Error    string    `json:"error,omitempty"` // if it has failed since
	Failures int       `json:"failures"`        // in all

	// FromExporter means that the answer was taken from the host's exporter.
	FromExporter bool `json:"from_exporter,omitempty"`

	// Seconds is how long the SDK took for its last answer.
	Seconds float64 `json:"seconds,omitempty"`
	// PacedSeconds is the time between two calls of the SDK, if they cost too much for the usual pace.
	PacedSeconds float64 `json:"paced_seconds,omitempty"`
	// Machine is the one of an IPU-POD that the SDK's error calls unreachable.
	Machine string `json:"machine,omitempty"`
	// Warning is error text that the SDK printed beside its last answer.
	Warning string `json:"warning,omitempty"`
	// Empty means that the SDK's error is only that it lists no IPU.
	Empty bool `json:"-"`
}

// Device returns the IPU with this id, or nil. On a host that has all partitions, use DeviceIn.
func (h *Host) Device(id int) *Device { return h.DeviceIn("", id) }

// Present returns the devices that the vendor's tools would list too: all but the absent ones.
func (h *Host) Present() []Device {
	return slices.DeleteFunc(slices.Clone(h.Devices), func(d Device) bool { return d.Contact == Absent })
}

// Has reports whether the host as a whole has such a finding.
func (h *Host) Has(code Code) bool { return hasFinding(h.Findings, code) }

// OwnFindings returns a device's findings, without any that the host has already reported for several devices.
func (h *Host) OwnFindings(d *Device) []Finding {
	machine, _, _ := d.Address.Fabric()
	var reported Code
	switch {
	case d.Has(NoDriver) && h.Has(NoDriver):
		reported = NoDriver
	case d.Has(Lost) && slices.ContainsFunc(h.Findings, func(f Finding) bool { return f.Code == MachineLost && f.Machine == machine }):
		reported = Lost
	default:
		return d.Findings
	}
	return slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return f.Code == reported })
}

// SDKError says why the SDK's last call failed. It is "" if the SDK answered, or if there is none.
func (h *Host) SDKError() string {
	if h.Sources.SDK == nil {
		return ""
	}
	return h.Sources.SDK.Error
}

// Healthy reports whether there is no finding at all.
func (h *Host) Healthy() bool {
	return len(h.Findings) == 0 && !slices.ContainsFunc(h.Devices, func(d Device) bool { return d.Health != OK })
}
