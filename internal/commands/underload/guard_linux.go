package underload

import (
	"fmt"
	"os"
	"os/signal"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/sigaction"
)

// An alarm is a timer in the kernel that sends this process SIGCONT. SIGSTOP cannot be caught, but it does not stop
// the timer, so a process that keeps postponing its alarm is woken soon after it has been stopped.
type alarm struct{ id int32 }

// sigevent is the kernel's struct of that name, with room for the rest of its 64 bytes.
type sigevent struct {
	value  uintptr
	signal int32
	notify int32 // 0 is SIGEV_SIGNAL
	_      [52]byte
}

func newAlarm() (*alarm, error) {
	a := &alarm{}
	event := &sigevent{signal: int32(unix.SIGCONT)}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE,
		unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(event)), uintptr(unsafe.Pointer(&a.id)))
	if errno != 0 {
		return nil, fmt.Errorf("making the timer that ends a suspension (see ulimit -i): %w", errno)
	}
	return a, nil
}

// ringIn replaces the alarm's time. Neither it nor close can fail for a timer that exists.
func (a *alarm) ringIn(delay time.Duration) {
	times := &unix.ItimerSpec{Value: unix.NsecToTimespec(delay.Nanoseconds())}
	_, _, _ = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(a.id), 0, uintptr(unsafe.Pointer(times)), 0, 0, 0)
}

func (a *alarm) close() { _, _, _ = unix.Syscall(unix.SYS_TIMER_DELETE, uintptr(a.id), 0, 0) }

// guardSystemSignals deals with the signals that only Linux has.
func guardSystemSignals(signals chan<- os.Signal) {
	signal.Notify(signals, unix.SIGPWR, unix.SIGSTKFLT)
	// Go leaves these two real-time signals to a C library, so they would kill us whatever we ask of package signal.
	// The second is what a shell calls SIGRTMIN.
	sigaction.Set(32, sigaction.Ignore)
	sigaction.Set(34, sigaction.Ignore)
}
