package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset/method"
)

// defaultResetTime is invented; how long a real reset takes is not known.
const defaultResetTime = 250 * time.Millisecond

// methodSim is what the simulator does in the SDK's place. It is reported, and never asked for.
const methodSim driver.Method = "sim"

// PlanReset applies each method's rules as on hardware, so that a script can be tried here. All methods act alike.
func (b *Backend) PlanReset(device driver.Device, options driver.ResetOptions) (driver.Reset, error) {
	u, err := b.unit(device.Address)
	if err != nil {
		return driver.Reset{}, err
	}
	if err := method.Check(options, u.Device); err != nil {
		return driver.Reset{}, err
	}
	chosen := options.Method
	if chosen == "" || chosen == driver.MethodSDK {
		chosen = methodSim
	}
	return driver.Reset{
		Method: chosen, WholeCard: chosen == driver.MethodPCI, NeedsAttach: chosen == driver.MethodC600,
		WholePartition: device.InFixedPartition(),
		Run:            func(ctx context.Context, _ driver.Attachment) error { return b.reset(ctx, u) },
	}, b.MakeDir() // which holds the locks and the log
}

func (b *Backend) reset(ctx context.Context, u *unit) error {
	if !deadline.Sleep(ctx, cmp.Or(b.host.ResetTime, defaultResetTime)) {
		return ctx.Err()
	}
	if err := os.RemoveAll(b.file(u, tilesFile)); err != nil {
		return stateError(err)
	}
	return b.ClearFaults(u.Address, Wedged)
}

// Signal signals a process that is attached to this host, and no other.
func (b *Backend) Signal(holder driver.Holder, signal syscall.Signal) error {
	if holder.Foreign || holder.PID <= 0 {
		return fmt.Errorf("%w: it is a made-up job, or another host's", driver.ErrUnsupported)
	}
	process, err := os.FindProcess(holder.PID) // on Linux, this stays the same process whatever becomes of the pid
	if err != nil {
		return err
	}
	defer process.Release() //nolint:errcheck // it only closes a descriptor
	if errors.Is(process.Signal(syscall.Signal(0)), fs.ErrPermission) {
		return fmt.Errorf("%w: it belongs to another user; use sudo", driver.ErrNotPermitted)
	}
	for _, u := range b.units {
		holders := b.usage(context.Background(), u).Holders
		if slices.ContainsFunc(holders, holder.Same) && hasOpen(holder.PID, b.file(u, holderFile)) {
			_ = process.Signal(signal) // fails only if the process has just ended
			break
		}
	}
	return nil
}

// hasOpen confirms the pid that a holder wrote down, which is another's here if it runs in another container.
// Without a /proc there are no such containers.
func hasOpen(pid int, path string) bool {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return true
	}
	want, _ := os.Stat(path) // nil is the same as no file
	links, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
	return slices.ContainsFunc(links, func(link string) bool {
		info, err := os.Stat(link)
		return err == nil && os.SameFile(info, want)
	})
}
