package dashboard

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

var notAvailable = grey.Of(fields.Missing)

// metricStyles has the name, unit and colour of each metric.
var metricStyles = [metricCount]struct {
	name, unit string
	colour     style
}{
	utilisation: {"Utilisation", "%", blue},
	temperature: {"Temperature", "°C", teal},
	power:       {"Power", " W", purple},
	clock:       {"Clock", " MHz", green},
}

func formatWhole(value float64) string { return strconv.FormatInt(int64(math.RoundToEven(value)), 10) }

// formatReading prints a value with its unit.
func formatReading(m metric, value float64) line {
	switch {
	case !known(value):
		return line{notAvailable}
	case m == power && value >= 10_000:
		return line{plain.Of(strconv.FormatFloat(value/1000, 'f', 1, 64)), grey.Of(" kW")}
	}
	return line{plain.Of(formatWhole(value)), grey.Of(metricStyles[m].unit)}
}

func formatElapsed(since, now time.Time) span {
	if since.IsZero() {
		return notAvailable
	}
	return plain.Of(words.Duration(now.Sub(since)))
}

// formatBytes prints a size in MiB or GiB.
func formatBytes(bytes float64) span {
	switch {
	case !known(bytes):
		return notAvailable
	case bytes < 1<<30:
		return plain.Of(formatWhole(bytes/(1<<20)) + " MiB")
	}
	return plain.Of(fmt.Sprintf("%.1f GiB", bytes/(1<<30)))
}

func bytesOf(value *uint64) float64 {
	if value == nil {
		return unknown
	}
	return float64(*value)
}

// formatEnergy prints energy in watt-hours.
func formatEnergy(e accounting.Energy) span {
	if e.Seconds == 0 {
		return notAvailable
	}
	return plain.Of(words.WattHours(e.Joules))
}

// formatEnergyPeriod prints the time over which energy was measured.
func formatEnergyPeriod(e accounting.Energy) string {
	return words.Duration(time.Duration(min(e.Seconds, 1e9)) * time.Second)
}

// Each state has its own shape, so that it can be recognised without colour.
var (
	freeMark     = green.Of("○")
	busyMark     = blue.Of("●")
	unopenedMark = purple.Of("◐")
	unknownMark  = grey.Of("?")
	degradedMark = amber.Of("▲")
	failedMark   = (red | bold).Of("✗")
)

func healthMark(health devicemgr.Health) span {
	if health == devicemgr.Failed {
		return failedMark
	}
	return degradedMark
}

// useOf returns the mark and the word that say whether a device is in use.
func useOf(s *telemetry.Snapshot, d *devicemgr.Device) (mark span, word string) {
	switch {
	case d.Use == driver.Busy:
		return busyMark, "busy"
	case s.Unopened(d) != nil:
		return unopenedMark, "unopened"
	case d.IsAvailable():
		return freeMark, "free"
	case d.Health == devicemgr.Failed || d.Has(devicemgr.Resetting):
		return grey.Of("-"), "down"
	}
	return unknownMark, "unknown"
}

// markOf sums up a device in one cell.
func markOf(s *telemetry.Snapshot, d *devicemgr.Device) span {
	if d.Health != devicemgr.OK {
		return healthMark(d.Health)
	}
	mark, _ := useOf(s, d)
	return mark
}

// severity ranks health. A higher number is worse.
func severity(health devicemgr.Health) int {
	switch health {
	case devicemgr.OK:
		return 0
	case devicemgr.Failed:
		return 2
	}
	return 1
}
