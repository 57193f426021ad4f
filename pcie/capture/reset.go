package capture

import (
	"fmt"
	"syscall"

	"example.com/gctools/driver"
)

var errOnlyACapture = fmt.Errorf("%w: this is a capture of a host, not the host", driver.ErrUnsupported)

// Signal fails with driver.ErrUnsupported.
func (*Backend) Signal(driver.Holder, syscall.Signal) error { return errOnlyACapture }

// PlanReset fails with driver.ErrUnsupported.
func (*Backend) PlanReset(driver.Device, driver.ResetOptions) (driver.Reset, error) {
	return driver.Reset{}, errOnlyACapture
}
