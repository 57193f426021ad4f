package dashboard

import (
	"cmp"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// A hold is one process's use of one device.
type hold struct {
	driver.Holder
	since    time.Time // when it was seen to attach, or else when the process started
	cpu      float64   // in per cent of one processor
	measured time.Time // when its CPUSeconds were read
	watts    float64   // its share of the card's
	energy   energy
}

// energy is what was used in the seconds for which it was measured.
type energy struct{ joules, seconds float64 }

// A jobKey is the same for all the holders of one job. Only a Slurm job can be on several hosts.
type jobKey struct {
	kind, id   string
	user, host string
	pid        int
}

func (h *host) jobOf(holder *driver.Holder) jobKey {
	switch {
	case holder.SlurmJob != "":
		return jobKey{kind: "slurm", id: holder.SlurmJob, user: holder.User}
	case holder.PodUID != "":
		return jobKey{kind: "pod", id: holder.PodUID, host: h.name}
	case holder.Container != "":
		return jobKey{kind: "ctr", id: holder.Container, host: h.name}
	}
	return jobKey{user: holder.User, id: holder.Command, host: h.name, pid: holder.PID}
}

// holdersOf stands in a holder without a pid for one that cannot be seen, such as a virtual machine.
func holdersOf(d *devicemgr.Device) []driver.Holder {
	if d.Use == driver.Busy && len(d.Holders) == 0 {
		return []driver.Holder{{Command: cmp.Or(d.AttachedFrom, d.Reason)}}
	}
	return d.Holders
}

// followHolders brings the holds up to the next snapshot, and charges them with the energy used since the last.
func (h *host) followHolders(s *telemetry.Snapshot) {
	charges := map[jobKey]energy{}
	before := map[string]telemetry.Card{}
	if h.snapshot != nil {
		for _, card := range h.snapshot.Cards {
			before[card.Name] = card
		}
	}
	for _, card := range s.Cards {
		used := usedBetween(before[card.Name], card)
		for _, id := range card.Devices {
			d := s.Device(id)
			t := h.tracks[d.Address]
			if d.Use != driver.Unknown { // losing sight of a holder is not its end
				t.holds = h.nextHolds(t, d, s)
			}
			share := shareOf(d, card, s) / float64(len(t.holds))
			for i := range t.holds {
				hold := &t.holds[i]
				job := h.jobOf(&hold.Holder)
				charge := charges[job]
				if d.Use != driver.Unknown {
					hold.watts = scaled(card.Watts, share)
					if !hold.since.Equal(s.Time) {
						hold.energy = energy{hold.energy.joules + used.joules*share, hold.energy.seconds + used.seconds}
						charge = energy{charge.joules + used.joules*share, max(charge.seconds, used.seconds)}
					}
				}
				charges[job] = charge
			}
		}
	}
	for job, charge := range charges {
		charges[job] = energy{h.energy[job].joules + charge.joules, h.energy[job].seconds + charge.seconds}
	}
	h.energy = charges
}

func (h *host) nextHolds(t *track, d *devicemgr.Device, s *telemetry.Snapshot) []hold {
	if d.Use == driver.Idle {
		return nil
	}
	earlier := make(map[int]*hold, len(t.holds))
	for i := range t.holds {
		earlier[t.holds[i].PID] = &t.holds[i]
	}
	holders := holdersOf(d)
	holds := make([]hold, len(holders))
	for i, holder := range holders {
		next := hold{Holder: holder, since: holder.Started, cpu: unknown, measured: s.Sources.Holders.Time}
		if last := earlier[holder.PID]; last != nil && last.Same(holder) {
			next.since = last.since
			next.energy = last.energy
			next.cpu = last.cpu
			if seconds := next.measured.Sub(last.measured).Seconds(); seconds > 0 {
				next.cpu = max(scaled(holder.CPUSeconds, 100)-scaled(last.CPUSeconds, 100), 0) / seconds
			}
		} else if h.sawLately(d, s) {
			next.since = s.Time
		}
		holds[i] = next
	}
	return holds
}

// sawLately reports whether the device's holders were known just before this snapshot.
func (h *host) sawLately(d *devicemgr.Device, s *telemetry.Snapshot) bool {
	if h.snapshot == nil || s.Time.Sub(h.snapshot.Time) > time.Minute {
		return false
	}
	before := h.snapshot.Device(d.ID)
	return before != nil && before.Address == d.Address && before.Use != driver.Unknown
}

// usedBetween returns what a card's meter has counted between two snapshots, unless it has started again.
func usedBetween(before, after telemetry.Card) energy {
	used := energy{
		joules:  scaled(after.EnergyJoules, 1) - scaled(before.EnergyJoules, 1),
		seconds: after.MeasuredSeconds - before.MeasuredSeconds,
	}
	if used.joules >= 0 && used.seconds > 0 {
		return used
	}
	return energy{}
}

// shareOf divides a card's power among its IPUs as their own readings do, or else evenly.
func shareOf(d *devicemgr.Device, card telemetry.Card, s *telemetry.Snapshot) float64 {
	const mostIPUs = 16 // far more than any card has; it keeps a made-up one from taking quadratic time
	var watts tally
	for _, id := range card.Devices[:min(len(card.Devices), mostIPUs)] {
		watts.add(scaled(s.Device(id).Watts, 1))
	}
	if watts.count < len(card.Devices) || watts.sum == 0 {
		return 1 / float64(len(card.Devices))
	}
	return *d.Watts / watts.sum
}
