package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/peers"
	"example.com/gctools/telemetry"
)

// Property is something that should be the same for all hosts or cards of one model.
type Property string

const (
	Count    Property = "count" // of the IPUs that are present on a host
	Driver   Property = "driver"
	Firmware Property = "firmware"
)

// Difference is a host or a card that is unlike the rest of its model.
type Difference struct {
	Property Property `json:"property"`
	Model    string   `json:"model"`
	Value    string   `json:"value"`
	// Usual is the most common value. If several are equally common, it has those that are not Value.
	Usual []string `json:"usual"`

	// Card and IDs are set only for Firmware.
	Card string `json:"card,omitempty"`
	IDs  []int  `json:"ids,omitempty"`

	first *devicemgr.Device // of the card
}

// String describes the difference, as in "driver 1.0.55 differs from 1.0.56".
func (d Difference) String() string {
	const maxNamed = 3
	usual := strings.Join(d.Usual[:min(len(d.Usual), maxNamed)], " or ")
	switch d.Property {
	case Count:
		return fmt.Sprintf("count of %s IPUs %s differs from %s", d.Model, d.Value, usual)
	case Firmware:
		where := "IPU " + devicemgr.FormatIDs(d.IDs)
		if d.Card != "" {
			where = fmt.Sprintf("card %s (%s)", d.Card, where)
		}
		return fmt.Sprintf("firmware %s of %s differs from %s", d.Value, where, usual)
	}
	return fmt.Sprintf("%s %s differs from %s", d.Property, d.Value, usual)
}

// MergeCards makes one difference, with no Card, of all cards that differ in the same way.
func MergeCards(differences []Difference) []Difference {
	var merged []Difference
	for _, d := range differences {
		i := slices.IndexFunc(merged, func(m Difference) bool {
			return m.Property == d.Property && m.Model == d.Model && m.Value == d.Value
		})
		if i < 0 {
			merged = append(merged, d)
			continue
		}
		merged[i].Card = ""
		merged[i].IDs = slices.Concat(merged[i].IDs, d.IDs)
		slices.Sort(merged[i].IDs)
	}
	return merged
}

// Differences returns, for each snapshot, how its host and its cards differ from the rest of their model. Each host
// counts once for the driver and the count, and each card once for the firmware. If no value is the most common, all
// differ. A value that is not known never differs, and a nil snapshot has no differences.
func Differences(snapshots ...*telemetry.Snapshot) [][]Difference {
	models := learnModels(snapshots)
	values := make([][]Difference, len(snapshots))
	tally := peers.Tally{}
	sharing := Share(snapshots)
	for i, s := range snapshots {
		if s != nil {
			values[i] = comparedValues(s, models)
		}
		for _, d := range values[i] {
			if d.first == nil || sharing.CountedBy(i, d.first) == i {
				tally.Add(d.subject(), d.Value)
			}
		}
	}
	differences := make([][]Difference, len(snapshots))
	for i := range values {
		for _, d := range values[i] {
			d.Usual = tally.DiffersFrom(d.subject(), d.Value)
			if len(d.Usual) > 0 {
				d.first = nil
				differences[i] = append(differences[i], d)
			}
		}
	}
	return differences
}

func (d Difference) subject() peers.Subject {
	return peers.Subject{Model: d.Model, Property: string(d.Property)}
}

// comparedValues returns every known value of a host and its cards, with Usual not yet set.
func comparedValues(s *telemetry.Snapshot, models modelNames) []Difference {
	var values []Difference
	present := map[string]int{}
	drivers := map[string]string{}
	cards := map[[2]string]int{} // the index in values of each card and firmware
	for i := range s.Devices {
		d := &s.Devices[i]
		model := models.of(d)
		if model == "" || d.Contact == devicemgr.Absent {
			continue
		}
		if !d.Address.Remote() { // How many IPUs a host of an IPU-POD sees depends on the partitions.
			present[model]++
		}
		drivers[model] = cmp.Or(drivers[model], d.DriverVersion)
		if d.Firmware == "" {
			continue
		}
		key := [2]string{d.Card, d.Firmware}
		if _, seen := cards[key]; !seen {
			cards[key] = len(values)
			values = append(values, Difference{Property: Firmware, Model: model, Value: d.Firmware, Card: d.Card, first: d})
		}
		card := &values[cards[key]]
		card.IDs = append(card.IDs, d.ID)
	}

	var ofHost []Difference
	for _, model := range slices.Sorted(maps.Keys(drivers)) {
		if present[model] > 0 {
			ofHost = append(ofHost, Difference{Property: Count, Model: model, Value: strconv.Itoa(present[model])})
		}
		if drivers[model] != "" {
			ofHost = append(ofHost, Difference{Property: Driver, Model: model, Value: drivers[model]})
		}
	}
	return append(ofHost, values...)
}

// modelNames maps a PCI device id to its board, or to "" if several boards have that id. Only the SDK can name some
// boards, and a host whose SDK is failing must still be compared with the others.
type modelNames map[string]string

func learnModels(snapshots []*telemetry.Snapshot) modelNames {
	names := modelNames{}
	for _, s := range snapshots {
		if s == nil {
			continue
		}
		for i := range s.Devices {
			d := &s.Devices[i]
			if d.PCIDevice == "" || d.Board == "" {
				continue
			}
			if name, seen := names[d.PCIDevice]; seen && name != d.Board {
				names[d.PCIDevice] = ""
			} else {
				names[d.PCIDevice] = d.Board
			}
		}
	}
	return names
}

func (m modelNames) of(d *devicemgr.Device) string {
	return cmp.Or(d.Board, m[d.PCIDevice], d.PCIDevice)
}
