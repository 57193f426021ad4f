package cardlog

import "time"

// minClockStep is the smallest step of the clock that changes a date in the record.
const minClockStep = time.Minute

// Moment is a time on the host, by its clock and, where that is known, since its boot.
type Moment struct {
	Time   time.Time `json:"time"`
	Boot   string    `json:"boot,omitempty"`
	Uptime float64   `json:"uptime,omitempty"` // in seconds
}

// since goes by the clock only across a reboot. The result is then negative if one of the two clocks was wrong.
func (m Moment) since(earlier Moment) time.Duration {
	if !m.sameBoot(earlier) {
		return m.Time.Sub(earlier.Time)
	}
	return max(seconds(m.Uptime-earlier.Uptime), 0)
}

// isWithin reports whether an earlier moment is known to lie within a span before this one.
func (m Moment) isWithin(span time.Duration, earlier Moment) bool {
	age := m.since(earlier)
	return age > -minClockStep && age < span
}

func (m Moment) sameBoot(other Moment) bool { return m.Boot != "" && m.Boot == other.Boot }

// clockStepSince returns how far the clock has been set since another moment of the same boot, or 0.
func (m Moment) clockStepSince(other Moment) time.Duration {
	step := m.Time.Sub(other.Time) - seconds(m.Uptime-other.Uptime)
	if !m.sameBoot(other) || step.Abs() < minClockStep {
		return 0
	}
	return step
}

// redate gives the moment the date that it has by the clock of a later one.
func (m *Moment) redate(later Moment) { m.Time = m.Time.Add(later.clockStepSince(*m)) }

// seconds converts a number that may come from anyone's file, without overflowing.
func seconds(count float64) time.Duration {
	const limit = 4e9
	return time.Duration(min(max(count, -limit), limit) * float64(time.Second))
}
