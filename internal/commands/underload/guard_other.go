//go:build !linux

package underload

import (
	"os"
	"time"
)

// Elsewhere there are only simulated IPUs. Their load runs in this process, so SIGSTOP stops it and needs no alarm.
type alarm struct{}

func newAlarm() (*alarm, error) { return &alarm{}, nil }

func (*alarm) ringIn(time.Duration) {}

func (*alarm) close() {}

func guardSystemSignals(chan<- os.Signal) {}
