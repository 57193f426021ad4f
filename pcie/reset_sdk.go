package pcie

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

const resetTool = "gc-reset"

var errNotInSDK = driver.UseOtherMethod.Errorf("%w: the SDK does not list it, so its gc-reset has no id for it",
	driver.ErrUnsupported)

func (b *Backend) planSDKReset(address driver.Address, options driver.ResetOptions) (resetFunc, error) {
	if b.sdk == nil {
		return nil, driver.NameSDKOrUseOtherMethod.Errorf("%w: there is no SDK to reset it with", driver.ErrUnsupported)
	}
	tool, err := b.sdk.Command(context.Background(), resetTool) // only to learn whether it can be run
	if err != nil {
		return nil, err
	}
	err = unix.Access(tool.Path, unix.X_OK)
	if err != nil {
		return nil, driver.NameSDKOrUseOtherMethod.Errorf("%w: %s: %w", driver.ErrUnsupported, tool.Path, err)
	}
	claims := b.currentClaims()
	_, listed := claims[address]
	if claims != nil && !listed {
		return nil, errNotInSDK
	}
	whenPlanned, _ := b.lastUsageOf(address)
	return func(ctx context.Context, attached driver.Attachment) error {
		overridden := b.overriddenUncertainty(address, whenPlanned)
		return b.resetWithSDK(ctx, address, options, attached, overridden)
	}, nil
}

// resetWithSDK asks for the vendor's id at the last moment, since it shifts whenever a card comes or goes.
func (b *Backend) resetWithSDK(
	ctx context.Context, address driver.Address, options driver.ResetOptions, attached driver.Attachment,
	overridden uncertainty,
) error {
	reports, err := b.Inventory(ctx)
	if err != nil {
		// The error is not wrapped, so that the SDK's deadline is not taken for the reset's.
		return driver.FixSDKOrUseOtherMethod.Errorf("%w: the SDK gave no id for it: %s", driver.ErrUnsupported, err.Error())
	}
	i := slices.IndexFunc(reports, func(r driver.Report) bool { return r.Device.Address == address && !r.Unreachable })
	if i < 0 {
		return errNotInSDK
	}
	args := []string{"-d", strconv.Itoa(reports[i].ID)}
	if options.Parity {
		args = append(args, "-p")
	}
	if options.Memory {
		args = append(args, "-m")
	}

	if attached != nil {
		err = attached.Close() // the tool attaches by itself
	} else {
		err = b.checkStillFree(ctx, address, overridden)
	}
	if err == nil && reports[i].Device.InFixedPartition() {
		err = b.checkPartitionFree(ctx, reports)
	}
	if err != nil {
		return err
	}
	_, err = b.sdk.Query(ctx, resetTool, args...)
	if err == nil || errors.Is(err, driver.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("the SDK's %w", err)
}

// An uncertainty says how far a device is from being known to be free.
type uncertainty int

const (
	certain uncertainty = iota
	unconfirmed
	unknown
)

func uncertaintyOf(usage driver.Usage) uncertainty {
	switch {
	case usage.Use != driver.Idle && usage.Use != driver.Busy:
		return unknown
	case usage.Unconfirmed != "":
		return unconfirmed
	}
	return certain
}

// overriddenUncertainty returns the uncertainty that the caller knew of, and so has chosen to override. That is what
// its last search gave. But it may have made that search for another device's sake, after it had checked this one,
// so a device that was idle when the reset was planned must not have become less certain since.
func (b *Backend) overriddenUncertainty(address driver.Address, whenPlanned driver.Usage) uncertainty {
	usage, searched := b.lastUsageOf(address)
	if !searched {
		return certain
	}
	if whenPlanned.Use == driver.Idle {
		return min(uncertaintyOf(usage), uncertaintyOf(whenPlanned))
	}
	return uncertaintyOf(usage)
}

// checkStillFree is for a device that nothing kept free while the SDK was asked, such as one of an IPU-POD.
func (b *Backend) checkStillFree(ctx context.Context, address driver.Address, overridden uncertainty) error {
	usage := b.findUsage(ctx, driver.Thorough)[address]
	// An attach of ours that hangs makes us a holder.
	onlyUs := len(usage.Holders) == 1 && usage.Holders[0].PID == os.Getpid() && !usage.Holders[0].Foreign
	if usage.Use == driver.Busy && !onlyUs {
		return fmt.Errorf("%w: %s", driver.ErrBusy, usage.Who())
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if uncertaintyOf(usage) > overridden {
		reason := cmp.Or(usage.Reason, usage.Unconfirmed, "the device was not there to look at")
		return fmt.Errorf("%w, or may be: %s", driver.ErrBusy, reason)
	}
	return nil
}

// checkPartitionFree refuses if a job has just taken any IPU of a partition that is not reconfigurable, or may have
// one that the SDK does not show.
func (b *Backend) checkPartitionFree(ctx context.Context, reports []driver.Report) error {
	b.mu.Lock()
	isListed := b.partition.isListed
	b.mu.Unlock()
	if !isListed {
		return fmt.Errorf("the partition is not reconfigurable, and may be %w: the SDK's gc-info -l does not say which IPUs it has",
			driver.ErrBusy)
	}
	usage := b.findUsage(ctx, driver.Thorough)
	for i := range reports {
		address := reports[i].Device.Address
		if reports[i].Unreachable {
			return fmt.Errorf("the partition is not reconfigurable, and %s may be %w: it does not answer", address, driver.ErrBusy)
		}
		if other := usage[address]; other.Use == driver.Busy {
			return fmt.Errorf("the partition is not reconfigurable, and %s is %w: %s", address, driver.ErrBusy, other.Who())
		}
	}
	return nil
}
