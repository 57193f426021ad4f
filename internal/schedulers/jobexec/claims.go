package jobexec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/jobexec/turn"
	"example.com/gctools/internal/words"
)

// QueueOf returns the queue of a host's waiters, which is on the folder of its locks. A root that has no such folder
// of its own has the queue on itself.
func QueueOf(h *host.Host) turn.Queue {
	dir, root := h.LockFolder()
	return turn.Queue{Dir: cmp.Or(root, dir)}
}

// Claims tells gc-card repair what the commands of gc-run exec have been given.
type Claims struct{ Queue turn.Queue }

// CheckNotGiven returns an error that wraps driver.ErrBusy if a command may have been given the IPU. A command is
// given a number of IPUs, and chooses them itself, so any may be its own until it holds that many.
func (c Claims) CheckNotGiven(_ context.Context, d *devicemgr.Device) error {
	running, err := c.Queue.Running()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the queue of gc-run exec cannot be read: %w", err)
	}
	for _, command := range running {
		if slices.Contains(command.Held, markOf(string(d.Address))) {
			return fmt.Errorf("%w: a command of gc-run exec has it", driver.ErrBusy)
		}
		if len(command.Held) < command.IPUs {
			return fmt.Errorf("%w: a command of gc-run exec was given %s and holds %d, so it may take this one",
				driver.ErrBusy, words.Count(command.IPUs, "IPU"), len(command.Held))
		}
	}
	return nil
}

// CheckWithdrawn returns nil, since a waiter sees a drain at once. See Waiter.confirm.
func (Claims) CheckWithdrawn(context.Context, *devicemgr.Device) error { return nil }
