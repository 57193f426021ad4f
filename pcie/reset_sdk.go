package pcie

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

const resetTool = "gc-reset"

var errNotInSDK = fmt.Errorf("%w: the SDK does not list it, so its gc-reset has no id for it; %s",
	driver.ErrUnsupported, driver.OtherMethods)

func (b *Backend) planSDKReset(address driver.Address, options driver.ResetOptions) (resetFunc, error) {
	if b.sdk == nil {
		return nil, fmt.Errorf("%w: there is no SDK to reset it with; name the SDK's bin folder with --sdk-bin, or %s",
			driver.ErrUnsupported, driver.OtherMethods)
	}
	tool, err := b.sdk.Command(context.Background(), resetTool) // only to learn whether it can be run
	if err != nil {
		return nil, err
	}
	if err := unix.Access(tool.Path, unix.X_OK); err != nil {
		return nil, fmt.Errorf("%w: %s: %w; check --sdk-bin, or %s",
			driver.ErrUnsupported, tool.Path, err, driver.OtherMethods)
	}
	if claims := b.currentClaims(); claims != nil {
		if _, listed := claims[address]; !listed {
			return nil, errNotInSDK
		}
	}
	return func(ctx context.Context, attached driver.Attachment) error {
		return b.resetWithSDK(ctx, address, options, attached)
	}, nil
}

// resetWithSDK asks for the vendor's id at the last moment, since it shifts whenever a card comes or goes.
func (b *Backend) resetWithSDK(
	ctx context.Context, address driver.Address, options driver.ResetOptions, attached driver.Attachment,
) error {
	doubted := b.currentClaims()[address].doubt != "" // which the caller has then chosen to override
	reports, err := b.Inventory(ctx)
	if err != nil {
		return fmt.Errorf("%w: the SDK gave no id for it: %s; mend the SDK, or %s",
			driver.ErrUnsupported, err.Error(), driver.OtherMethods) // unwrapped, lest its deadline pass for the reset's
	}
	i := slices.IndexFunc(reports, func(r driver.Report) bool { return r.Device.Address == address })
	if i < 0 {
		return errNotInSDK
	}
	if doubt := b.currentClaims()[address].doubt; doubt != "" && !doubted {
		return fmt.Errorf("%w, or may be: %s", driver.ErrBusy, doubt)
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
		err = b.checkStillFree(ctx, address)
	}
	if err != nil {
		return err
	}
	_, err = b.sdk.Query(ctx, resetTool, args...)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "this is gctools'"): // another copy of us, which stopped at sdk.CalledMarker
		return fmt.Errorf("%w: %w", driver.ErrUnsupported, err)
	}
	return fmt.Errorf("the SDK's %w", err)
}

// checkStillFree is for a device that nothing kept free while the SDK was asked, such as one of a Pod.
func (b *Backend) checkStillFree(ctx context.Context, address driver.Address) error {
	all, err := b.Holders(ctx, driver.Thorough)
	usage := all[address]
	onlyUs := len(usage.Holders) == 1 && usage.Holders[0].PID == os.Getpid() && !usage.Holders[0].Foreign // a hung attach
	if usage.Use == driver.Busy && !onlyUs {
		return fmt.Errorf("%w: %s", driver.ErrBusy, usage.Who())
	}
	return err
}
