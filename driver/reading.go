package driver

import (
	"fmt"
	"strings"
	"time"
)

// Reading is a device's state at one moment. A nil field was not read, which is never the same as zero.
// The values behind the pointers are shared: do not change them.
type Reading struct {
	Sensors
	Link
	PCIeErrors
	LinkCounters

	// SwitchLinks are the links above the IPU's own, up to the root port, that are below their best.
	SwitchLinks []PortLink `json:"degraded_switch_links,omitempty"`
	// Suspended means that the card is saving power, which explains a slow link. It is read only if a link is slow.
	Suspended bool `json:"suspended,omitempty"`

	NoDriver        bool   `json:"no_driver,omitempty"`    // on the bus, and no kernel driver has it
	InVM            bool   `json:"in_vm,omitempty"`        // handed to a virtual machine
	Fault           string `json:"device_error,omitempty"` // the device's own word for what is wrong with it
	NeedsParityInit bool   `json:"needs_parity_init,omitempty"`

	// FaultUnread and ParityUnread mean that the SDK gave no value for Fault or for NeedsParityInit.
	FaultUnread  bool `json:"device_error_unread,omitempty"`
	ParityUnread bool `json:"parity_unread,omitempty"`

	// Missing says why a sensor has no value.
	Missing map[Quantity]string `json:"missing,omitempty"`
}

// Withhold records why a sensor has no value.
func (r *Reading) Withhold(quantity Quantity, reason string) {
	if r.Missing == nil {
		r.Missing = map[Quantity]string{}
	}
	r.Missing[quantity] = reason
}

// Sensors are a device's measurements. Those of the board are the same for each IPU on it.
type Sensors struct {
	DieCelsius         *float64 `json:"die_celsius"`
	DieLimitCelsius    *float64 `json:"die_limit_celsius"` // only as the device states it
	BoardCelsius       *float64 `json:"board_celsius"`
	Watts              *float64 `json:"ipu_watts"`
	BoardWatts         *float64 `json:"board_watts"`
	ClockHertz         *float64 `json:"clock_hertz"`
	Utilization        *float64 `json:"utilization"`         // from 0 to 1
	SessionUtilization *float64 `json:"session_utilization"` // since the holder attached
}

// Link is the PCIe link as it trained, and the best that both of its ends can do.
type Link struct {
	LinkWidth     *int     `json:"link_width"`
	LinkSpeed     *float64 `json:"link_gts"` // in GT/s
	BestLinkWidth *int     `json:"link_best_width"`
	BestLinkSpeed *float64 `json:"link_best_gts"`
}

// Degraded reports whether the link is known to be slower or narrower than its best.
func (l Link) Degraded() bool {
	return isBelow(l.LinkWidth, l.BestLinkWidth) || isBelow(l.LinkSpeed, l.BestLinkSpeed)
}

func isBelow[T int | float64](value, best *T) bool {
	return value != nil && best != nil && *value < *best
}

// PortLink is the link between a port and the PCIe switch below it.
type PortLink struct {
	Port   Address `json:"port"`
	Switch Address `json:"switch"`
	Link
}

// PortErrors are the errors that one PCI function has counted. It may be the IPU itself.
type PortErrors struct {
	Port  Address `json:"port"`
	Count int     `json:"count"`
}

// PCIeErrors are totals since the device was found, those counted at its upstream port included.
type PCIeErrors struct {
	Correctable *int `json:"pcie_errors_correctable"`
	NonFatal    *int `json:"pcie_errors_nonfatal"`
	Fatal       *int `json:"pcie_errors_fatal"`

	// FatalOnPath lists each function from the IPU to the root port that has counted fatal errors.
	// If there is any, BootID names the boot since which they count.
	FatalOnPath []PortErrors `json:"pcie_fatal_on_path,omitempty"`
	BootID      string       `json:"-"`

	// ErrorsRose is when a total last rose, if that is known.
	ErrorsRose time.Time `json:"pcie_errors_rose,omitzero"`
}

// Total adds up the counters that were read, and says whether any was.
func (e PCIeErrors) Total() (total int, known bool) {
	for _, count := range []*int{e.Correctable, e.NonFatal, e.Fatal} {
		if count != nil {
			total += *count
			known = true
		}
	}
	return total, known
}

// LinkCounters are two counters of the SDK. The vendor has not said which links they are about, and a sound IPU-M2000
// has shown millions. So they are passed on, and never judged.
type LinkCounters struct {
	// LinkCorrectable is the "link correctable error count".
	LinkCorrectable *int `json:"link_errors_correctable,omitempty"`
	// HostLinkCorrectable is the "host link correctable error count".
	HostLinkCorrectable *int `json:"host_link_errors_correctable,omitempty"`
}

// Report is what the vendor's SDK says about one IPU.
type Report struct {
	ID      int // the vendor's numbering
	Device  Device
	Reading Reading
	// Process is the process of this host that the SDK names as the IPU's holder, or nil.
	Process *Holder `json:"-"`

	// Unreachable marks an IPU that its partition has, and of which the SDK gives nothing but the place.
	Unreachable bool
	// InListing means that the SDK's listing of the partition has the IPU. That listing's IPUs then all have a report.
	InListing bool

	// Warning is any error text that the SDK printed although it answered. All reports of one answer have the same.
	Warning string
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
