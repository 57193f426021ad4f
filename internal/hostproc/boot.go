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
