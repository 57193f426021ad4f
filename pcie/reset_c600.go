package pcie

import (
	"context"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"example.com/gctools/driver"
)

// The driver's calls for a reset, as public code has run them on a C600. The size that is encoded in the mailbox
// call is not that of its argument, so none of them may be computed.
const (
	callStopMonitoring   = 0x0000ED22
	callMailbox          = 0xC008ED1F
	callStartMonitoring  = 0x0000ED23
	callAccumulateErrors = 0x0000ED24
	callResetNotify      = 0x4004ED2D
	callSecondaryID      = 0x4008ED2F

	// resetWord is the only mailbox message that is public. The reply repeats its upper half.
	resetWord = 0x4078020E
)

type mailboxMessage [5]uint32

// resetC600 takes no notice of the context, since a sequence that stopped halfway would leave the card unmonitored.
func (b *Backend) resetC600(_ context.Context, attached driver.Attachment) error {
	node, ok := attached.(*os.File)
	if !ok {
		return fmt.Errorf("%w: the method c600 needs the card attached", driver.ErrUnsupported)
	}
	err := b.call(node, "stop monitoring", callStopMonitoring, nil)
	if err == nil {
		err = b.sendResetWord(node)
	}
	// Whatever went wrong, the driver must watch the card again.
	err = errors.Join(err, b.call(node, "start monitoring", callStartMonitoring, nil))
	if err != nil {
		return err
	}
	if err := b.call(node, "accumulate errors", callAccumulateErrors, nil); err != nil {
		return err
	}
	if err := b.call(node, "reset notify", callResetNotify, nil); err != nil {
		return err
	}
	return b.call(node, "secondary id", callSecondaryID, unsafe.Pointer(new(uint64)))
}

func (b *Backend) sendResetWord(node *os.File) error {
	mailbox := &struct{ request, reply *mailboxMessage }{&mailboxMessage{resetWord}, &mailboxMessage{}}
	if err := b.call(node, "mailbox", callMailbox, unsafe.Pointer(mailbox)); err != nil {
		return err
	}
	if mailbox.reply[0]>>16 != resetWord>>16 {
		return fmt.Errorf("the card answered the reset with %#08x", mailbox.reply[0])
	}
	return nil
}

func (b *Backend) call(node *os.File, name string, request uint, argument unsafe.Pointer) error {
	if err := b.kernel(node, request, argument); err != nil {
		return fmt.Errorf("the driver's %s call (%#x): %w", name, request, err)
	}
	return nil
}
