package dashboard

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/fields"
	"example.com/gctools/telemetry"
)

var notAvailable = grey.Of(fields.Missing)

// looks says how each metric is shown.
var looks = [metrics]struct {
	name, unit string
	colour     style
}{
	utilisation: {"Utilisation", "%", blue},
	temperature: {"Temperature", "°C", teal},
	power:       {"Power", " W", purple},
	clock:       {"Clock", " MHz", green},
}

func whole(value float64) string { return strconv.FormatInt(int64(math.RoundToEven(value)), 10) }

// reading prints a value with its unit.
func reading(m metric, value float64) line {
	switch {
	case !known(value):
		return line{notAvailable}
	case m == power && value >= 10_000:
		return line{plain.Of(strconv.FormatFloat(value/1000, 'f', 1, 64)), grey.Of(" kW")}
	}
	return line{plain.Of(whole(value)), grey.Of(looks[m].unit)}
}

// brief prints a duration in its two largest units.
func brief(d time.Duration) string {
	switch seconds := int(max(d, 0).Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	case seconds < 24*3600:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", seconds/(24*3600), seconds/3600%24)
	}
}

func elapsed(since, now time.Time) span {
	if since.IsZero() {
		return notAvailable
	}
	return plain.Of(brief(now.Sub(since)))
}

// size prints bytes.
func size(bytes float64) span {
	switch {
	case !known(bytes):
		return notAvailable
	case bytes < 1<<30:
		return plain.Of(whole(bytes/(1<<20)) + " MiB")
	}
	return plain.Of(fmt.Sprintf("%.1f GiB", bytes/(1<<30)))
}

func bytesOf(value *uint64) float64 {
	if value == nil {
		return unknown
	}
	return float64(*value)
}

// energyAmount prints energy in watt-hours.
func energyAmount(e telemetry.Energy) span {
	switch wattHours := e.Joules / 3600; {
	case e.Seconds == 0:
		return notAvailable
	case wattHours < 100:
		return plain.Of(fmt.Sprintf("%.2f Wh", wattHours))
	case wattHours < 1000:
		return plain.Of(whole(wattHours) + " Wh")
	default:
		return plain.Of(fmt.Sprintf("%.2f kWh", wattHours/1000))
	}
}

// energyPeriod prints the time over which energy was measured.
func energyPeriod(e telemetry.Energy) string {
	return brief(time.Duration(min(e.Seconds, 1e9)) * time.Second)
}

// Each state has a shape of its own, so that it reads without colour.
var (
	freeMark     = green.Of("○")
	busyMark     = blue.Of("●")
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

// useOf returns a device's mark and word for whether it is taken.
func useOf(d *devicemgr.Device) (mark span, word string) {
	switch {
	case d.Use == driver.Busy:
		return busyMark, "busy"
	case d.IsAvailable():
		return freeMark, "free"
	case d.Health == devicemgr.Failed || d.Has(devicemgr.Resetting):
		return grey.Of("-"), "down"
	}
	return unknownMark, "unknown"
}

// markOf sums up a device in one cell.
func markOf(d *devicemgr.Device) span {
	if d.Health != devicemgr.OK {
		return healthMark(d.Health)
	}
	mark, _ := useOf(d)
	return mark
}

// severity orders devices and events, the worst highest.
func severity(health devicemgr.Health) int {
	switch health {
	case devicemgr.OK:
		return 0
	case devicemgr.Failed:
		return 2
	}
	return 1
}
