package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// Devices chooses what is stored by its place or by its card. The zero value chooses all.
type Devices struct {
	Addresses []driver.Address // places, whichever card was there
	Serials   []string         // cards, wherever they were
}

// ParseDevices resolves a list in the form of devicemgr's Select. Ids and nodes become the addresses that they have on
// the host now. An address is not looked up there, nor is a serial that isStored, since the card may be gone.
func ParseDevices(
	list string, isStored func(serial string) (bool, error), host func() (*telemetry.Snapshot, error),
) (Devices, error) {
	var devices Devices
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if address, ok := driver.ParseAddress(item); ok {
			devices.Addresses = append(devices.Addresses, address)
			continue
		}
		if devicemgr.IsSerial(item) {
			devices.Serials = append(devices.Serials, item)
			stored, err := isStored(item)
			if err != nil {
				return Devices{}, err
			}
			if stored {
				continue
			}
		}
		snapshot, err := host()
		if err != nil {
			return Devices{}, err
		}
		targets, err := snapshot.Select(item)
		if err != nil {
			return Devices{}, err
		}
		if devicemgr.IsSerial(item) {
			continue
		}
		for _, d := range devicemgr.Flatten(targets) {
			devices.Addresses = append(devices.Addresses, d.Address)
		}
	}
	return devices, nil
}

// OrRecorded extends an isStored of ParseDevices to the cards that the host's record knows.
func OrRecorded(h *host.Host, isStored func(serial string) (bool, error)) func(string) (bool, error) {
	return func(serial string) (bool, error) {
		if h.HasHadCard(serial) {
			return true, nil
		}
		return isStored(serial)
	}
}

// HasCard reports whether a snapshot has a serial. It is an error if several of its boards do.
func HasCard(s *telemetry.Snapshot, serial string) (bool, error) {
	if len(s.WithSerial(serial)) == 0 {
		return false, nil
	}
	_, err := s.Select(serial)
	return true, err
}

// IsAll reports whether no device is named.
func (d *Devices) IsAll() bool { return len(d.Addresses)+len(d.Serials) == 0 }

// Add adds the devices of another list.
func (d *Devices) Add(more Devices) {
	d.Addresses = append(d.Addresses, more.Addresses...)
	d.Serials = append(d.Serials, more.Serials...)
}

// Concern reports whether an event is of any of the devices, or is one of the host that concerns them.
func (d *Devices) Concern(e *telemetry.Event) bool {
	switch {
	case e.Kind == GapEnded || e.Kind == ClockStep:
		return true
	case e.Address == "":
		return slices.ContainsFunc(e.Findings, d.sufferFrom)
	}
	return d.Has(e.Address, e.Serial)
}

// sufferFrom reports whether a finding of the host may stand for one of the devices' own.
func (d *Devices) sufferFrom(f devicemgr.Finding) bool {
	isOnMachine := func(address driver.Address) bool { return strings.HasPrefix(string(address), f.Machine+":") }
	mayBeOnMachine := len(d.Serials) > 0 || slices.ContainsFunc(d.Addresses, isOnMachine)
	return f.Code == devicemgr.NoDriver || f.Code == devicemgr.MachineLost && mayBeOnMachine
}

// CannotPlace reports whether an event may be of a card that the list names, and does not say.
func (d *Devices) CannotPlace(e *telemetry.Event) bool {
	return len(d.Serials) > 0 && e.Address != "" && e.Serial == ""
}

// Has reports whether the list names a place, or the card that was there. The serial is "" if that is not known.
func (d *Devices) Has(address driver.Address, serial string) bool {
	isCard := func(wanted string) bool { return strings.EqualFold(wanted, serial) }
	return slices.Contains(d.Addresses, address) || slices.ContainsFunc(d.Serials, isCard)
}

// HeldBy reports whether a job held any of the devices, or was given any of the places.
func (d *Devices) HeldBy(job *accounting.Job) bool {
	has := func(a driver.Address) bool { return d.Has(a, job.SerialAt(a)) }
	return slices.ContainsFunc(job.Devices, has) || slices.ContainsFunc(job.AllocatedDevices, has)
}

// MayBeHeldBy reports whether a job held any of the devices, or an unknown card that may be one of them.
func (d *Devices) MayBeHeldBy(job *accounting.Job) bool {
	isUnknown := func(a driver.Address) bool { return job.SerialAt(a) == "" }
	return d.HeldBy(job) || len(d.Serials) > 0 && slices.ContainsFunc(job.Devices, isUnknown)
}

// Unplaced counts what an answer about a card leaves out, because its card is not known.
type Unplaced struct {
	count    int
	from, to time.Time
}

// Add counts an item that lasted from one time to another.
func (u *Unplaced) Add(from, to time.Time) {
	if u.count == 0 {
		u.from = from
	}
	u.count++
	u.from = earliest(u.from, from)
	u.to = latest(u.to, to)
}

// Note says what is left out, or is "" if nothing is. The noun names one item.
func (u *Unplaced) Note(noun string) string {
	if u.count == 0 {
		return ""
	}
	return fmt.Sprintf("incomplete: left out %s from %s to %s whose card is not known; -d ADDRESS shows all of a place",
		words.Count(u.count, noun), words.LocalTime(u.from), words.LocalTime(u.to))
}

// Gaps returns what is left out as one gap, or none.
func (u *Unplaced) Gaps(host, noun string) []telemetry.Gap {
	if u.count == 0 {
		return nil
	}
	reason := "the card of " + words.Count(u.count, noun) + " is not known"
	return []telemetry.Gap{telemetry.NewGap(host, u.from, u.to, reason)}
}

// HasCard reports whether anything in the history is of the card with a serial. It is an error if several boards have
// that serial.
func (r *Reader) HasCard(serial string) (bool, error) {
	for _, s := range r.witness.ends() {
		if found, err := HasCard(s, serial); found {
			return true, err
		}
	}
	quiet := *r // The damage that this search meets may lie outside the answer.
	quiet.damage = new([]span)
	for event, err := range quiet.Events(Period{}) {
		if errors.Is(err, ErrHidden) {
			break
		}
		if err != nil || strings.EqualFold(event.Serial, serial) {
			return err == nil, err
		}
		// A card whose serial is only in the samples came with a restart, or with a change of health.
		if event.Serial == "" && (event.Kind == GapEnded || event.Kind == telemetry.HealthChanged) {
			if _, after := r.witness.around(event.Time); after != nil && len(after.WithSerial(serial)) > 0 {
				return HasCard(after, serial)
			}
		}
	}
	for _, err := range quiet.storedJobs(Filter{Devices: Devices{Serials: []string{serial}}}) {
		return err == nil, err
	}
	return false, nil
}
