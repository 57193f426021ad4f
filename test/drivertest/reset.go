package drivertest

import (
	"os"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/driver"
)

// testReset uses the one method that needs neither an SDK nor a driver that knows the mailbox.
func testReset(t *testing.T, f fixture) {
	reset, err := f.backend.PlanReset(driver.Device{Address: f.first}, driver.ResetOptions{Method: driver.MethodPCI})
	succeeds(t, "PlanReset", err)
	if reset.Method != driver.MethodPCI || !reset.WholeCard || reset.NeedsAttach {
		t.Errorf("the plan is %+v", reset)
	}
	attachment, err := f.backend.Attach(t.Context(), f.first)
	succeeds(t, "Attach after planning", err)
	defer attachment.Close()

	succeeds(t, "Run", reset.Run(t.Context(), attachment))
	_, err = f.open(t).Attach(t.Context(), f.first)
	failsWith(t, "Attach while the reset's own is held", err, driver.ErrBusy)
	testRead(t, f)
}

func testResetRefusals(t *testing.T, f fixture) {
	for _, options := range []driver.ResetOptions{
		{Method: driver.MethodPCI, Parity: true},
		{Method: driver.MethodPCI, Memory: true},
		{Method: driver.MethodC600, Parity: true},
		{Method: "other"},
	} {
		_, err := f.backend.PlanReset(driver.Device{Address: f.first}, options)
		failsWith(t, "PlanReset", err, driver.ErrUnsupported)
	}
}

// testSignal names this very process, so a signal that is sent by mistake ends the test and nothing else.
func testSignal(t *testing.T, f fixture) {
	attachment, err := f.backend.Attach(t.Context(), f.first)
	succeeds(t, "Attach", err)
	defer attachment.Close()
	holders := f.usage(t, f.first).Holders
	if len(holders) != 1 || holders[0].PID != os.Getpid() {
		t.Fatalf("the holders are %v", holders)
	}

	foreign := holders[0]
	foreign.Foreign = true
	failsWith(t, "Signal to a foreign holder", f.backend.Signal(foreign, syscall.SIGKILL), driver.ErrUnsupported)

	ended := holders[0]
	ended.Started = ended.Started.Add(-time.Hour)
	ended.StartSeconds /= 2
	succeeds(t, "Signal to a holder whose pid is another's by now", f.backend.Signal(ended, syscall.SIGKILL))

	failsWith(t, "Signal to no pid", f.backend.Signal(driver.Holder{}, 0), driver.ErrUnsupported)
}
