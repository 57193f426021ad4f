package driver

import (
	"context"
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
)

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
	// WholePartition means that it may disturb all IPUs of the device's partition.
	WholePartition bool
	// NeedsAttach means that it cannot run on a device that could not be attached.
	NeedsAttach bool
	// Serial means that no other device should be reset meanwhile.
	Serial bool

	// Run resets the device, and may hang regardless of the context when the kernel does. It takes the caller's
	// attachment, or nil if there could be none, and closes it only if it must. An error that wraps ErrBusy,
	// ErrUnsupported or ErrNotPermitted means that the device was not touched.
	Run func(context.Context, Attachment) error
}
