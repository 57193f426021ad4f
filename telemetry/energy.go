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
}

// meters holds one for each card whose power has ever been known.
type meters map[string]*meter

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
		if elapsed := now.Sub(used.at); used.watts != nil && card.Watts != nil && elapsed <= devicemgr.MaxAge {
			used.joules += (*used.watts + *card.Watts) / 2 * elapsed.Seconds()
			used.seconds += elapsed.Seconds()
		}
		used.watts = card.Watts
		used.at = now
		card.EnergyJoules = new(used.joules)
		card.MeasuredSeconds = used.seconds
	}
}
