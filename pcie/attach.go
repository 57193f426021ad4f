package pcie

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// The driver's calls, as public code has run them on a C600.
const (
	callAttach = 0xC008ED0A
	callSetID  = 0xC008ED0E
)

// Kernel makes an ioctl call on an open node. Every call that we make takes either a pointer or the value 0,
// which is a nil argument.
type Kernel func(node *os.File, request uint, argument unsafe.Pointer) error

func systemKernel(node *os.File, request uint, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, node.Fd(), uintptr(request), uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// Attach opens the card's node and asks the driver for it. The attachment is that open node.
func (b *Backend) Attach(_ context.Context, address driver.Address) (driver.Attachment, error) {
	name, err := b.attachableNode(address)
	if err != nil {
		return nil, err
	}
	node, err := os.OpenFile(b.path(name), os.O_RDWR, 0)
	if err != nil {
		return nil, explain(err)
	}
	for _, request := range []uint{callAttach, callSetID} {
		if err := b.kernel(node, request, nil); err != nil {
			_ = node.Close()
			return nil, explain(fmt.Errorf("ioctl %#x on %s: %w", request, name, err))
		}
	}
	return node, nil
}

func (b *Backend) attachableNode(address driver.Address) (string, error) {
	if address.Remote() {
		return "", fmt.Errorf("%w: only the SDK can attach to an IPU over the network", driver.ErrUnsupported)
	}
	m := b.newMonitor(address)
	bound := boundDriver(m.dir)
	if err := m.checkAlive(bound); err != nil {
		return "", err
	}
	node, why := b.nodeOf(address, bound, b.currentClaims()[address].node)
	switch {
	case servesVM(bound):
		return "", fmt.Errorf("%w: %s", driver.ErrBusy, why)
	case node == "":
		return "", fmt.Errorf("%w: %s", driver.ErrUnsupported, why)
	}
	return node, nil
}

// explain wraps a kernel error in the matching error of package driver. It is not known which errno means a busy
// card, so the original stays visible.
func explain(err error) error {
	switch {
	case errors.Is(err, unix.EBUSY):
		return fmt.Errorf("%w: %w", driver.ErrBusy, err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: %w; use sudo, or join the node's group", driver.ErrNotPermitted, err)
	case errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return fmt.Errorf("%w: %w", driver.ErrLost, err)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w: %w; a container needs the node passed in", driver.ErrUnsupported, err)
	case errors.Is(err, unix.ENOTTY):
		return fmt.Errorf("%w: %w; the driver does not know this call", driver.ErrUnsupported, err)
	}
	return err
}
