package hostproc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// BootID returns the name that the kernel of the host under root has given to this boot, or "" if it has none.
func BootID(root string) string {
	id, _ := os.ReadFile(filepath.Join("/", root, "proc/sys/kernel/random/boot_id")) // Only Linux has the file.
	return strings.TrimSpace(string(id))
}

// BootTime returns when the host under root booted, or the zero time if that is unknown. The kernel moves this time
// with the clock, so the time since the boot is right even if the clock has been set.
func BootTime(root string) time.Time {
	stat, _ := os.ReadFile(filepath.Join("/", root, "proc/stat")) // Without the file there is no number below.
	_, rest, _ := strings.Cut(string(stat), "\nbtime ")
	number, _, _ := strings.Cut(rest, "\n")
	seconds, err := strconv.ParseUint(strings.TrimSpace(number), 10, 34)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}

// Uptime returns the time since this machine booted, by a clock that all processes share and that nobody can set.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every system has this clock.
	return time.Duration(now.Nano())
}

// HostNamespace is the name of the PID namespace outside all containers. The kernel always gives it this number.
const HostNamespace = "pid:[4026531836]"

// Clock tells the time on one host. It reads /proc once, and then counts on the monotonic clock.
type Clock struct {
	wall   func() time.Time
	bootID string
	booted time.Time // it has a monotonic reading; zero if unknown
}

// NewClock returns the clock of the host under root, whose dates come from wall.
func NewClock(root string, wall func() time.Time) Clock {
	clock := Clock{wall: wall, bootID: BootID(root)}
	if booted := BootTime(root); !booted.IsZero() {
		clock.booted = time.Now().Add(-wall().Sub(booted))
	}
	return clock
}

// Now returns the date, the boot's name, and the seconds since the boot. The last two are zero if the third is unknown.
func (c Clock) Now() (date time.Time, bootID string, seconds float64) {
	up := time.Since(c.booted)
	if c.booted.IsZero() || up <= 0 {
		return c.wall(), "", 0
	}
	return c.wall(), c.bootID, float64(up.Milliseconds()) / 1000
}
