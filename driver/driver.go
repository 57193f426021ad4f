// Package driver says what a backend is: the calls that it answers, the values that it returns and the ways
// in which it fails. Package pcie implements it for Linux and package sim for a simulated host; package
// drivertest checks that both behave alike.
package driver

import (
	"context"
	"io"
	"syscall"
)

// Backend is one host's IPUs. Its sources differ in cost and in how they fail, so each has a call of its own,
// and nothing is refreshed between calls. Calls may overlap, except two Reads of one device.
type Backend interface {
	io.Closer

	// Describe says what kind of backend this is. It asks the host nothing.
	Describe() Description

	// List returns the devices on this host's own bus, by ascending address. It is cheap and touches no device.
	List(context.Context) ([]Device, error)

	// Read asks one listed device for its state. It fails with ErrLost when the device does not answer, and
	// may hang regardless of the context when the kernel does.
	Read(context.Context, Address) (Reading, error)

	// Inventory asks the vendor's SDK, which is slow, and which alone knows of IPUs reached over the network.
	// It fails with ErrUnsupported where there is no SDK.
	Inventory(context.Context) ([]Report, error)

	// Holders says who is using each device, without opening any.
	Holders(context.Context, Search) (map[Address]Usage, error)

	// Attach takes a device for this process alone, or fails with ErrBusy. The device is free again when the
	// attachment is closed or the process ends, however it ends.
	Attach(context.Context, Address) (Attachment, error)

	// Signal sends a signal to a process that Holders named, and never to a foreign one or to another that has its
	// pid by now. That the process has ended is no error. Signal 0 only asks whether it could be done.
	Signal(Holder, syscall.Signal) error

	// PlanReset says how a device would be reset, or why it cannot be, without opening it. The device carries all
	// that the sources say of it. Making sure that nobody is using it is the caller's job.
	PlanReset(Device, ResetOptions) (Reset, error)
}

// Description is what callers may know of a backend.
type Description struct {
	// Name labels output, and nothing should branch on it.
	Name string
	// Simulated means that the values are made up, which every view must say.
	Simulated bool
	// RunsPrograms means that an attachment gives access to the IPU's tiles.
	RunsPrograms bool
}

// Attachment is the exclusive use of one device. Closing it detaches.
type Attachment interface {
	io.Closer
}

// Search says how hard Backend.Holders looks.
type Search int

const (
	// Afresh looks at every process. Use it for a command that answers once.
	Afresh Search = iota
	// Changes checks the known holders again, and looks further only when there is cause or time to spare.
	// Use it for watching.
	Changes
	// Thorough is like Afresh, and also looks at every thread, since a thread can have a file table of its own.
	// It is the most expensive search. Use it before a reset.
	Thorough
	// Current is like Changes, but does not rest after a sign of a new holder, or where there might be no sign.
	// A watcher uses it before it gives an IPU to a job.
	Current
)

// Watches reports whether the caller keeps watching, so that a search can build on the last.
func (s Search) Watches() bool { return s == Changes || s == Current }
