// Package reset carries out the steps of a reset: lock, check, evict, attach, run, verify and log.
// Plan.attempt lists them in order. The device manager decides which IPUs to reset, and is the Host.
package reset

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/reset/lock"
)

// Host is what the steps need of a host. Several batches call it at once.
type Host interface {
	// Survey returns a state that was gathered wholly after the call, with a thorough search for holders.
	Survey() (State, error)
	// SurveyDevices is Survey without the search for holders, which is slow on a crowded host.
	SurveyDevices() (State, error)
	// CachedSurvey returns a recent state, cheaply enough for a long wait. It is never a reason to touch an IPU.
	CachedSurvey() State
	// RecordSuccess remembers that an IPU, in this state, has been reset and verified.
	RecordSuccess(*IPU) error

	// Attach and Signal are those of driver.Backend.
	Attach(context.Context, driver.Address) (driver.Attachment, error)
	Signal(driver.Holder, syscall.Signal) error
}

// State is a host at one moment.
type State struct {
	IPUs     map[driver.Address]*IPU
	SDKError string // why the SDK did not answer, if it did not
}

// IPU is what the steps need to know about one IPU.
type IPU struct {
	ID      int
	Address driver.Address
	driver.Reading
	driver.Usage

	Absent       bool   // it is not on the bus or in the IPU-POD
	NoAnswer     string // why it does not answer, or "" if it does
	Resetting    bool   // some process is resetting it
	InSDK        bool   // the SDK answers, and lists it
	MissedBySDK  bool   // the SDK should list it, and does not
	MatesUnknown bool   // it shares its card with another IPU, and it is not known which

	// Failure is its worst fault, and Remedy what to do about that. They are empty unless the IPU has failed.
	// Neither a reset that is under way nor the SDK's list counts here.
	Failure, Remedy string
	// Findings are all that is wrong with it, apart from a reset that is under way.
	Findings []resetlog.Finding
}

func (i *IPU) String() string { return fmt.Sprintf("IPU %d (%s)", i.ID, i.Address) }

// Options apply to all of a plan's resets. devicemgr.ResetRequest describes most of them.
type Options struct {
	Wait, Grace, Timeout time.Duration
	Kill, Force          bool

	Locker *lock.Locker
	Queue  *Queue

	StateDir, User, SudoUser string

	HidesProcesses func() bool // may be nil

	OnStep     func(id int, step string)   // may be nil
	OnUnlogged func(resetlog.Entry, error) // may be nil
}

// Queue keeps apart the resets whose method allows only one at a time. All plans for one host share it.
type Queue struct {
	turn    sync.Mutex          // held by the batch that is at work
	running atomic.Pointer[IPU] // stays set while a reset that has timed out goes on in the kernel
}

// Task is the reset of one IPU.
type Task struct {
	IPU     *IPU // as it was when the plan was made
	Options driver.ResetOptions
	Reset   driver.Reset
	// Unfit says why the IPU cannot be reset, whoever has it.
	Unfit error
	// Reaches is the IPU, and then the others that the method may disturb.
	Reaches []driver.Address

	Outcome
	begun time.Time // when its intent was logged
}

// These results are possible in addition to resetlog.Outcomes. They are never logged.
const (
	Planned resetlog.Result = "planned"
	Skipped resetlog.Result = "skipped"
)

// Outcome is what has become of a task so far.
type Outcome struct {
	Result  resetlog.Result
	Err     error  // why it was refused or has failed
	Message string // that error on one line, or a remark
	Remedy  string // the next step after a failure
	Holders []driver.Holder
	Killed  []driver.Holder
	Seconds float64
}

func (o *Outcome) end(result resetlog.Result, err error) {
	o.Result = result
	o.Err = err
	if err != nil {
		o.Message = oneLine(err)
	}
}
