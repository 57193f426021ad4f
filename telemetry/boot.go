package telemetry

import (
	"time"
)

// MinClockStep is the smallest change of the clock that is noticed. The kernel gives the boot time in whole seconds.
const MinClockStep = 2 * time.Second

// Boot places a moment in a host's life without the clock, which can be wrong. The zero value is unknown.
type Boot struct {
	ID      string  `json:"id,omitempty"` // the kernel's name for the boot
	Seconds float64 `json:"seconds"`      // since the boot
}

// Moment is a time on one host, both by its clock and since its boot.
type Moment struct {
	Time time.Time `json:"time"`
	Boot Boot      `json:"boot,omitzero"`
}

// Moment returns when the snapshot was made.
func (s *Snapshot) Moment() Moment { return Moment{s.Time, s.Boot} }

// Passage is what lies between two moments.
type Passage struct {
	// Elapsed is the time that has passed, and is never negative. After a reboot, it is only what the clock says.
	Elapsed time.Duration
	// Rebooted means that no process of the earlier moment is left.
	Rebooted bool
	// ClockStep is how far the clock was set forward, or back if it is negative. It is 0 after a reboot.
	ClockStep time.Duration
}

// Since returns what lies between an earlier moment and this one. It goes by the clock only where it must.
func (m Moment) Since(earlier Moment) Passage {
	byClock := m.Time.Round(0).Sub(earlier.Time.Round(0)) // Round(0) drops the monotonic reading
	if m.Boot.Seconds <= 0 || earlier.Boot.Seconds <= 0 {
		bootedSince := m.Boot.Seconds > 0 && m.Boot.Seconds < byClock.Seconds()
		return Passage{Elapsed: max(m.Time.Sub(earlier.Time), 0), Rebooted: bootedSince}
	}
	elapsed := DurationOf(m.Boot.Seconds - earlier.Boot.Seconds)
	rebooted := m.Boot.ID != earlier.Boot.ID
	if m.Boot.ID == "" || earlier.Boot.ID == "" {
		rebooted = elapsed < -MinClockStep
	}
	if rebooted {
		return Passage{Elapsed: max(byClock, 0), Rebooted: true}
	}
	passage := Passage{Elapsed: max(elapsed, 0)}
	if step := byClock - passage.Elapsed; step.Abs() >= MinClockStep {
		passage.ClockStep = step
	}
	return passage
}

// DurationOf converts seconds, which may come from anyone's file, without overflowing.
func DurationOf(seconds float64) time.Duration {
	const limit = 4e9
	return time.Duration(min(max(seconds, -limit), limit) * float64(time.Second)).Round(time.Millisecond)
}
