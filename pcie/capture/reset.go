package capture

import (
	"syscall"

	"example.com/gctools/driver"
)

// Signal fails with driver.ErrUnsupported.
func (*Backend) Signal(driver.Holder, syscall.Signal) error { return errOnlyData }

// PlanReset fails with driver.ErrUnsupported.
func (*Backend) PlanReset(driver.Device, driver.ResetOptions) (driver.Reset, error) {
	return driver.Reset{}, errOnlyData
}
