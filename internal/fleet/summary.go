package fleet

import (
	"math"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Row sums up one host. What is not known is nil or empty, as is nearly everything of an unreachable host. An IPU,
// its power and its findings are in only one row, though several hosts see them, so rows can be added up.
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

	// CountedElsewhere is how many more IPUs the host sees, which are in the rows of CountedBy.
	CountedElsewhere int            `json:"counted_elsewhere,omitempty"`
	CountedBy        []string       `json:"counted_by,omitempty"`
	PartialDrains    []PartialDrain `json:"partial_drains,omitempty"`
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
	sharing := sharingOf(hosts)
	names := namesOf(hosts)
	findings := Findings(hosts)

	rows := make([]Row, 0, len(hosts))
	for i, host := range hosts {
		if host.IsLeftOut() {
			continue
		}
		row := Row{
			Host: host.Name, Findings: len(findings[i]), Worst: worst(findings[i]),
			Models: []string{}, Driver: []string{}, Firmware: []string{}, Differences: []Difference{},
		}
		if host.Snapshot != nil {
			row.addHost(host.Snapshot, differences[i])
			row.addVersions(host.Snapshot.Devices, models)
			row.addCounts(row.keepCounted(i, sharing, names))
			row.addPower(i, sharing)
			row.PartialDrains = sharing.PartialDrains(i, names)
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
	for _, difference := range differences {
		isConcerned := func(d devicemgr.Device) bool {
			return d.Card == difference.Card && slices.Contains(difference.IDs, d.ID)
		}
		if difference.IDs == nil || slices.ContainsFunc(s.Devices, isConcerned) {
			r.Differences = append(r.Differences, difference)
		}
	}
}

// keepCounted returns the devices that a host counts, and notes who counts the others.
func (r *Row) keepCounted(host int, sharing Sharing, names []string) (counted []*devicemgr.Device) {
	devices := sharing.snapshots[host].Devices
	for i := range devices {
		if by := sharing.CountedBy(host, &devices[i]); by != host {
			r.CountedElsewhere++
			r.CountedBy = insertOnce(r.CountedBy, names[by])
		} else {
			counted = append(counted, &devices[i])
		}
	}
	return counted
}

func (r *Row) addCounts(devices []*devicemgr.Device) {
	count := func(matches func(*devicemgr.Device) bool) *int {
		n := 0
		for _, d := range devices {
			if matches(d) {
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
}

func (r *Row) addVersions(devices []devicemgr.Device, models modelNames) {
	for i := range devices {
		d := &devices[i]
		r.Models = insertOnce(r.Models, models.of(d))
		r.Driver = insertOnce(r.Driver, d.DriverVersion)
		r.Firmware = insertOnce(r.Firmware, d.Firmware)
	}
}

func (r *Row) addPower(host int, sharing Sharing) {
	cards := sharing.snapshots[host].Cards
	watts := 0.0
	measured := 0
	unmeasured := 0
	for i := range cards {
		switch share := sharing.ShareOfCard(host, &cards[i]); {
		case share == 0:
		case cards[i].Watts == nil:
			unmeasured++
		default:
			measured++
			watts += *cards[i].Watts * share
		}
	}
	r.UnmeasuredCards = &unmeasured
	if measured > 0 || unmeasured == 0 && len(cards) > 0 {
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
