package telemetry

import (
	"time"

	"example.com/gctools/devicemgr"
)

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
