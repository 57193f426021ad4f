package devicemgr

import (
	"time"

	"example.com/gctools/driver"
)

// TimedReading is what one source said of a device. Its values were read at some moment from Asked to Answered.
type TimedReading struct {
	driver.Reading
	Asked, Answered time.Time
	FromSDK         bool
}

// LastReadings returns the last answer of the device itself and that of the SDK, where they have given one. It is for
// a caller that must know when each value was read, which Host does not tell. The values are unchecked.
func (m *Manager) LastReadings(address driver.Address) []TimedReading {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.byAddress[address]
	if e == nil {
		return nil
	}
	var readings []TimedReading
	if e.contact == Answering {
		readings = append(readings, TimedReading{e.reading, e.readAt, time.Now(), false})
	}
	if e.report != nil {
		readings = append(readings, TimedReading{e.report.Reading, m.sdkBegan, m.sources.SDK.Time, true})
	}
	return readings
}
