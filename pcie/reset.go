package pcie

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/reset/method"
)

// PlanReset opens nothing. No source says that cards can be reset side by side, so every plan is serial.
func (b *Backend) PlanReset(device driver.Device, options driver.ResetOptions) (driver.Reset, error) {
	if err := method.Check(options, device); err != nil {
		return driver.Reset{}, err
	}
	reset := driver.Reset{Method: options.Method, Serial: true, WholePartition: device.InFixedPartition()}
	var err error
	switch options.Method {
	case driver.MethodC600:
		reset.NeedsAttach = true
		reset.Run = b.resetC600
		if bound := boundDriver(b.deviceDir(device.Address)); bound == "" {
			err = driver.UsePCIMethod.Errorf("%w: the method c600 needs the driver, and none has the card", driver.ErrUnsupported)
		}
	case driver.MethodPCI:
		// What the kernel's reset does to a board whose IPUs share one controller is not known.
		reset.WholeCard = true
		reset.Run, err = b.planKernelReset(device.Address)
	default:
		reset.Method = driver.MethodSDK
		reset.Run, err = b.planSDKReset(device.Address, options)
	}
	if err == nil && device.Node != "" {
		if denied := unix.Access(b.path(device.Node), unix.R_OK|unix.W_OK); errors.Is(denied, fs.ErrPermission) {
			err = explain(fmt.Errorf("%s: %w", device.Node, denied))
		}
	}
	return reset, err
}

type resetFunc = func(context.Context, driver.Attachment) error

func (b *Backend) planKernelReset(address driver.Address) (resetFunc, error) {
	path := b.deviceDir(address) + "/reset"
	if err := unix.Access(path, unix.W_OK); err != nil {
		return nil, explainKernelReset(path, err)
	}
	return func(context.Context, driver.Attachment) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|unix.O_NOFOLLOW, 0)
		if err != nil {
			return explainKernelReset(path, errors.Unwrap(err))
		}
		defer file.Close()
		if _, err := unix.Write(int(file.Fd()), []byte("1")); err != nil { // os would give EAGAIN to the poller
			return fmt.Errorf("the kernel's reset failed: %w", err)
		}
		return nil
	}, nil
}

func explainKernelReset(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: the kernel has no way to reset it (there is no %s); use the SDK, or power-cycle the host",
			driver.ErrUnsupported, path)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EROFS):
		return fmt.Errorf("%w: %s: %w; the kernel's reset needs root, and a /sys that can be written",
			driver.ErrNotPermitted, path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
