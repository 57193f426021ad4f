package devicemgr

import (
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Host is all that is known of a host's IPUs at one moment. It is a plain value, which the manager never changes.
type Host struct {
	Devices  []Device  `json:"devices"` // by ascending id
	Groups   []Group   `json:"groups"`
	NoGroups string    `json:"no_groups,omitempty"` // why several IPUs form none
	Expected int       `json:"expected,omitempty"`  // how many IPUs there should be; 0 if nobody has said
	Findings []Finding `json:"findings"`            // those of the host as a whole
	Sources  Sources   `json:"sources"`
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
	// InSDK is whether the SDK answers, and lists the device. If not, its tools know nothing by this ID.
	InSDK bool `json:"-"`

	Contact       Contact   `json:"contact"`
	ContactReason string    `json:"contact_reason,omitempty"` // why it is not Answering
	ReadAt        time.Time `json:"read_at,omitzero"`         // when the oldest of its values was read
	Resetting     bool      `json:"resetting,omitempty"`      // gc-reset is at work on it
	driver.Reading
	driver.Usage

	Health   Health    `json:"health"`
	Findings []Finding `json:"findings"`
}

// Contact says whether a device answered when it was last asked.
type Contact string

const (
	Answering Contact = "answering"
	// Absent is a device that was seen or is expected, and is not on the bus or in the Pod.
	Absent Contact = "absent"
	// Silent is a device that is on the bus, and reads as if it were not.
	Silent Contact = "silent"
	// Overdue is a device whose read has not come back in time.
	Overdue Contact = "overdue"
	// Unasked is a device that has not been read lately, as on a Pod whose SDK is failing. It is no fault of its own.
	Unasked Contact = "unasked"
)

// Up reports whether the device answers and has a driver.
func (d *Device) Up() bool { return d.Contact == Answering && !d.NoDriver }

// String names the device for a message, as in "IPU 3 (0000:24:00.0)".
func (d *Device) String() string { return fmt.Sprintf("IPU %d (%s)", d.ID, d.Address) }

// Group is several IPUs that one job can use as one device.
type Group struct {
	ID      int   `json:"id"`
	Members []int `json:"members"` // device ids; a member's position is the vendor's "DNC Id"
}

// Sources tells how the manager's slower questions were last answered.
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
}

// Device returns the IPU with this id, or nil.
func (h *Host) Device(id int) *Device {
	i, found := slices.BinarySearchFunc(h.Devices, id, func(d Device, id int) int { return d.ID - id })
	if !found {
		return nil
	}
	return &h.Devices[i]
}

// Present returns the devices that the vendor's tools would list too: all but the absent ones.
func (h *Host) Present() []Device {
	return slices.DeleteFunc(slices.Clone(h.Devices), func(d Device) bool { return d.Contact == Absent })
}

// Healthy reports whether there is no finding at all.
func (h *Host) Healthy() bool {
	return len(h.Findings) == 0 && !slices.ContainsFunc(h.Devices, func(d Device) bool { return d.Health != OK })
}
