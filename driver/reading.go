package driver

import "time"

// Reading is a device's state at one moment. A nil field was not read, which is never the same as zero.
// The values behind the pointers are shared: do not change them.
type Reading struct {
	Sensors
	Link
	PCIeErrors

	NoDriver        bool   `json:"no_driver,omitempty"`    // on the bus, and no kernel driver has it
	Fault           string `json:"device_error,omitempty"` // the device's own word for what is wrong with it
	NeedsParityInit bool   `json:"needs_parity_init,omitempty"`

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

// PCIeErrors are totals since the device was found, those counted at its upstream port included.
type PCIeErrors struct {
	Correctable *int `json:"pcie_errors_correctable"`
	NonFatal    *int `json:"pcie_errors_nonfatal"`
	Fatal       *int `json:"pcie_errors_fatal"`

	// HostLinkCorrectable is the SDK's "host link correctable error count". It is not part of Total.
	HostLinkCorrectable *int `json:"host_link_errors_correctable,omitempty"`

	// ErrorsRose is when a total last rose, if that is known.
	ErrorsRose time.Time `json:"pcie_errors_rose,omitzero"`
}

// Total adds up the counters that were read, and says whether any was.
func (e PCIeErrors) Total() (total int, known bool) {
	for _, count := range []*int{e.Correctable, e.NonFatal, e.Fatal} {
		if count != nil {
			total, known = total+*count, true
		}
	}
	return total, known
}

// Report is what the vendor's SDK says about one IPU.
type Report struct {
	ID      int // the vendor's numbering
	Device  Device
	Reading Reading

	// Warning is any error text that the SDK printed although it answered. All reports of one answer have the same.
	Warning string
}
