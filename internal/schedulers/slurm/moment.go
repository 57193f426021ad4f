package slurm

import (
	"time"

	"example.com/gctools/internal/hostproc"
)

// A Moment is a time that several processes can compare, however the clock is set between them.
type Moment struct {
	BootID string        `json:"boot_id"`
	Uptime time.Duration `json:"uptime_nanoseconds"`
}

// Now returns the present moment of the host below root.
func Now(root string) Moment { return Moment{BootID: hostproc.BootID(root), Uptime: hostproc.Uptime()} }

// since returns the time that has passed after an earlier moment. That is known only within one boot.
func (m Moment) since(earlier Moment) (passed time.Duration, known bool) {
	if earlier == (Moment{}) || earlier.BootID != m.BootID || earlier.Uptime > m.Uptime {
		return 0, false
	}
	return m.Uptime - earlier.Uptime, true
}
