package accounting

import (
	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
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

// energyBetween returns what a card's meter counted between two snapshots, or nothing if the meter was restarted.
func energyBetween(before, after telemetry.Card) Energy {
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
func shareOfCard(d *devicemgr.Device, card telemetry.Card, s *telemetry.Snapshot) float64 {
	const maxIPUs = 16 // far more than a real card has; a forged snapshot could otherwise take quadratic time
	equal := 1 / float64(len(card.Devices))
	if len(card.Devices) > maxIPUs {
		return equal
	}
	total := 0.0
	for _, member := range s.DevicesOf(&card) {
		watts := member.Watts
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
