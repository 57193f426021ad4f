package driver

import (
	"context"
	"fmt"
	"strings"
)

// Method is a way to reset a device.
type Method string

const (
	// MethodSDK runs the vendor's gc-reset. It is the default, and the only one that the vendor stands behind.
	MethodSDK Method = "sdk"
	// MethodC600 sends the driver the sequence that public code has run on a C600.
	MethodC600 Method = "c600"
	// MethodPCI has the kernel reset the PCI function.
	MethodPCI Method = "pci"
	// MethodSim is what the simulator does in the SDK's place. It is reported, and never asked for.
	MethodSim Method = "sim"
)

// OtherMethods is the way out when the SDK cannot reset a card.
const OtherMethods = "opt in to --method c600 (only for a C600) or --method pci (the kernel's reset)"

// ResetOptions say how to reset a device.
type ResetOptions struct {
	Method Method // MethodSDK if empty
	Parity bool   // also initialise the parity of tile memory
	Memory bool   // also initialise tile memory and registers
}

// Reset is a backend's plan for one device. Making it changes nothing.
type Reset struct {
	Method Method
	// WholeCard means that it may disturb the other IPUs of the device's board.
	WholeCard bool
	// NeedsAttach means that it cannot run on a device that could not be attached.
	NeedsAttach bool
	// Serial means that no other device should be reset meanwhile.
	Serial bool

	// Run resets the device, and may hang regardless of the context when the kernel does. It takes the caller's
	// attachment, or nil if there could be none, and closes it only if it must. An error that wraps ErrBusy,
	// ErrUnsupported or ErrNotPermitted means that the device was not touched.
	Run func(context.Context, Attachment) error
}

// otherPCIDevices are the ids that are known not to be a C600's, whose own is not known. The model of 0x0003 is not
// known either, but it has two IPUs to a card.
var otherPCIDevices = map[string]bool{"0x0001": true, "0x0002": true, "0x0003": true}

// Check says why the options do not suit a device, in any backend. Its error wraps ErrUnsupported.
func (o ResetOptions) Check(device Device) error {
	switch {
	case o.Method == "" || o.Method == MethodSDK:
		return nil
	case o.Method != MethodC600 && o.Method != MethodPCI:
		return fmt.Errorf("%w: there is no method %q", ErrUnsupported, o.Method)
	case o.Parity || o.Memory:
		return fmt.Errorf("%w: --method %s cannot do -p or -m; only the SDK's gc-reset can", ErrUnsupported, o.Method)
	case device.Address.Remote():
		return fmt.Errorf("%w: only the SDK can reset an IPU over the network; leave --method out", ErrUnsupported)
	case o.Method == MethodC600:
		return checkC600(device)
	}
	return nil
}

// checkC600 keeps the mailbox word from any card that is known to run other firmware.
func checkC600(device Device) error {
	c600 := ModelOf("C600")
	var evidence string
	switch {
	case device.Board != "" && !strings.EqualFold(device.Board, c600.Board):
		evidence = "board is " + device.Board
	case otherPCIDevices[device.PCIDevice]:
		evidence = "PCI device id is " + device.PCIDevice
	case device.Arch != "" && !strings.EqualFold(device.Arch, c600.Arch):
		evidence = "architecture is " + device.Arch
	default:
		return nil
	}
	return fmt.Errorf("%w: --method c600 is only for a C600, and its %s; use the SDK (--sdk-bin) or --method pci",
		ErrUnsupported, evidence)
}
