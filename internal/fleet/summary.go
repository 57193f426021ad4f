package fleet

import (
	"math"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Row sums up one host. What is not known is nil or empty, as is nearly everything of an unreachable host.
type Row struct {
	Host      string     `json:"host"`
	HostName  *string    `json:"hostname"` // the name that it gives itself
	Reachable bool       `json:"reachable"`
	Simulated bool       `json:"simulated"`
	Time      *time.Time `json:"time"`
	Models    []string   `json:"models"`

	IPUs      *int `json:"ipus"` // those that are present
	Available *int `json:"available"`
	Busy      *int `json:"busy"`
	Unknown   *int `json:"unknown"`   // those whose use is not known
	Unhealthy *int `json:"unhealthy"` // degraded or failed, so they may be available or busy too

	Watts *float64 `json:"watts"`
	// UnmeasuredCards is the number of cards that Watts lacks.
	UnmeasuredCards *int `json:"unmeasured_cards"`

	Driver      []string     `json:"driver"`
	Firmware    []string     `json:"firmware"`
	Findings    int          `json:"findings"`
	Worst       *Finding     `json:"worst_finding"`
	Differences []Difference `json:"differences"`
}

// Differs reports whether the host or one of its cards differs in this property.
func (r *Row) Differs(property Property) bool {
	return slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.Property == property })
}

// Summarize returns a row for each host that is not left out.
func Summarize(hosts []Host) []Row {
	snapshots := make([]*telemetry.Snapshot, len(hosts))
	for i, host := range hosts {
		snapshots[i] = host.Snapshot
		if host.Whole != nil {
			snapshots[i] = host.Whole
		}
	}
	differences := Differences(snapshots...)
	models := learnModels(snapshots)

	rows := make([]Row, 0, len(hosts))
	for i, host := range hosts {
		if host.IsLeftOut() {
			continue
		}
		findings := host.Findings()
		row := Row{
			Host: host.Name, Findings: len(findings), Worst: worst(findings),
			Models: []string{}, Driver: []string{}, Firmware: []string{}, Differences: []Difference{},
		}
		if host.Snapshot != nil {
			row.addHost(host.Snapshot, differences[i])
			row.addDevices(host.Snapshot.Devices, models)
			row.addPower(host.Snapshot.Cards)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Row) addHost(s *telemetry.Snapshot, differences []Difference) {
	r.HostName = &s.HostName
	r.Reachable = true
	r.Simulated = s.Simulated
	r.Time = &s.Time
	isShown := func(id int) bool { return s.Device(id) != nil }
	for _, d := range differences {
		if d.IDs == nil || slices.ContainsFunc(d.IDs, isShown) {
			r.Differences = append(r.Differences, d)
		}
	}
}

func (r *Row) addDevices(devices []devicemgr.Device, models modelNames) {
	count := func(matches func(*devicemgr.Device) bool) *int {
		n := 0
		for i := range devices {
			if matches(&devices[i]) {
				n++
			}
		}
		return &n
	}
	r.IPUs = count(func(d *devicemgr.Device) bool { return d.Contact != devicemgr.Absent })
	r.Available = count((*devicemgr.Device).IsAvailable)
	r.Busy = count(func(d *devicemgr.Device) bool { return d.Use == driver.Busy })
	r.Unknown = count(func(d *devicemgr.Device) bool { return d.Use == driver.Unknown && d.Contact != devicemgr.Absent })
	r.Unhealthy = count(func(d *devicemgr.Device) bool { return d.Health != devicemgr.OK })

	for i := range devices {
		d := &devices[i]
		r.Models = insertOnce(r.Models, models.of(d))
		r.Driver = insertOnce(r.Driver, d.DriverVersion)
		r.Firmware = insertOnce(r.Firmware, d.Firmware)
	}
}

func (r *Row) addPower(cards []telemetry.Card) {
	watts := 0.0
	unmeasured := 0
	for _, card := range cards {
		if card.Watts == nil {
			unmeasured++
		} else {
			watts += *card.Watts
		}
	}
	r.UnmeasuredCards = &unmeasured
	if unmeasured < len(cards) {
		r.Watts = new(math.Round(watts*1e3) / 1e3)
	}
}

// insertOnce adds a value to a sorted list, unless it is empty or is there already.
func insertOnce(sorted []string, value string) []string {
	i, found := slices.BinarySearch(sorted, value)
	if found || value == "" {
		return sorted
	}
	return slices.Insert(sorted, i, value)
}
