package fields

import (
	"fmt"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

// WhyOld says how old a snapshot's readings are, if pacing has made them older than usual. Otherwise it returns "".
func WhyOld(s *telemetry.Snapshot) string {
	var oldest time.Duration
	for i := range s.Devices {
		if d := &s.Devices[i]; d.InSDK && !d.ReadAt.IsZero() {
			oldest = max(oldest, s.Time.Sub(d.ReadAt))
		}
	}
	if !IsPaced(s) || oldest <= devicemgr.InventoryPeriod {
		return ""
	}
	return fmt.Sprintf("The SDK's readings are up to %s old. To spare the processor, it is asked every %s.",
		words.Duration(oldest), words.Duration(s.Sources.SDK.Period()))
}

// IsPaced reports whether the SDK is asked less often than usual, to spare the processor.
func IsPaced(s *telemetry.Snapshot) bool {
	return s.Sources.SDK != nil && s.Sources.SDK.PacedSeconds > 0
}

// ageOf returns the seconds since the oldest of a device's values was read, or nil.
func ageOf(s *telemetry.Snapshot, d *device) *float64 {
	if d.ReadAt.IsZero() {
		return nil
	}
	return new(float64(max(s.Time.Sub(d.ReadAt).Milliseconds(), 0)) / 1e3)
}
