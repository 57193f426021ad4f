package telemetry

import (
	"time"

	"example.com/gctools/devicemgr"
)

// Energy is an amount of energy, with the time over which it was measured.
type Energy struct {
	Joules  float64
	Seconds float64 // 0 if nothing was measured
}

// Alongside adds energy that was used during the same time, such as on another device or host.
func (e Energy) Alongside(other Energy) Energy {
	return Energy{Joules: e.Joules + other.Joules, Seconds: max(e.Seconds, other.Seconds)}
}

// followedBy adds energy that was used afterwards.
func (e Energy) followedBy(later Energy) Energy {
	return Energy{Joules: e.Joules + later.Joules, Seconds: e.Seconds + later.Seconds}
}

// A meter integrates one card's power.
type meter struct {
	watts           *float64 // at the last sample; nil if it was not known then
	at              time.Time
	joules, seconds float64
	unsaved         time.Duration // stands for the time since the last sample, until a resumed meter has taken one
}

// meters has a meter for each card whose power has ever been known, by the card's name.
type meters map[string]*meter

// ResumeEnergy makes the energy counters continue from those of an earlier sampler's cards. The first snapshot adds
// the energy of the unsaved time, for which that sampler may have gone on counting. Call it before the first snapshot.
func (s *Sampler) ResumeEnergy(cards []Card, unsaved time.Duration) {
	for _, card := range cards {
		if card.EnergyJoules != nil && *card.EnergyJoules >= 0 && card.MeasuredSeconds >= 0 {
			s.meters[card.Name] = &meter{
				watts: card.Watts, joules: *card.EnergyJoules, seconds: card.MeasuredSeconds, unsaved: unsaved,
			}
		}
	}
}

// integrate adds the time since the last sample to each card's energy, unless there is a gap in its readings.
func (m meters) integrate(cards []Card, now time.Time) {
	for i := range cards {
		card := &cards[i]
		used := m[card.Name]
		if used == nil && card.Watts == nil {
			continue
		}
		if used == nil {
			used = &meter{}
			m[card.Name] = used
		}
		elapsed := now.Sub(used.at)
		if used.at.IsZero() {
			elapsed = used.unsaved
		}
		if used.watts != nil && card.Watts != nil && elapsed <= devicemgr.MaxAge {
			used.joules += (*used.watts + *card.Watts) / 2 * elapsed.Seconds()
			used.seconds += elapsed.Seconds()
		}
		used.watts = card.Watts
		used.at = now
		card.EnergyJoules = new(used.joules)
		card.MeasuredSeconds = used.seconds
	}
}

// energyBetween returns what a card's meter counted between two snapshots, or nothing if the meter was restarted.
func energyBetween(before, after Card) Energy {
	if before.EnergyJoules == nil || after.EnergyJoules == nil {
		return Energy{}
	}
	used := Energy{
		Joules:  *after.EnergyJoules - *before.EnergyJoules,
		Seconds: after.MeasuredSeconds - before.MeasuredSeconds,
	}
	if used.Joules < 0 || used.Seconds <= 0 {
		return Energy{}
	}
	return used
}

// shareOfCard returns a device's share of its card's power. The shares follow the IPUs' own power readings, and are
// equal if one of those is missing.
func shareOfCard(d *devicemgr.Device, card Card, s *Snapshot) float64 {
	const maxIPUs = 16 // far more than a real card has; a forged snapshot could otherwise take quadratic time
	equal := 1 / float64(len(card.Devices))
	if len(card.Devices) > maxIPUs {
		return equal
	}
	total := 0.0
	for _, id := range card.Devices {
		watts := s.Device(id).Watts
		if watts == nil {
			return equal
		}
		total += *watts
	}
	if total == 0 {
		return equal
	}
	return *d.Watts / total
}
