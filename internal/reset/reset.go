// Package reset carries out the steps of a reset: lock, check, evict, attach, run, verify and log.
// Plan.attempt lists them in order. The device manager decides which IPUs to reset, and is the Host.
package reset

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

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

// Logger is told what a plan does. Several batches call it at once.
type Logger interface {
	// Step tells the user what is being done to an IPU.
	Step(ipu *IPU, step string)
	// Log stores that a task has started, or how it has ended.
	Log(*Task, Result)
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
	// A reset that is under way, a drain and the SDK's list do not count here.
	Failure, Remedy string
	// LastResort is what to do if a reset does not bring it back.
	LastResort string
}

func (i *IPU) String() string { return fmt.Sprintf("IPU %d (%s)", i.ID, i.Address) }

// Options apply to all of a plan's resets. devicemgr.ResetRequest describes most of them.
type Options struct {
	Wait, Grace, Timeout time.Duration
	Kill, Force          bool

	Locker *lock.Locker
	Queue  *Queue
	Logger Logger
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

// Method returns the method that the backend chose. If the backend refused, it returns the requested one.
func (t *Task) Method() driver.Method {
	return cmp.Or(t.Reset.Method, t.Options.Method, driver.MethodSDK)
}

// Result says how far a task got, in the words of the reset log.
type Result string

// Planned and Skipped are never logged.
const (
	Planned Result = "planned"
	Skipped Result = "skipped"
	Started Result = "started"
	OK      Result = "ok"
	Failed  Result = "failed"
	Refused Result = "refused"
)

// Outcome is what has become of a task so far.
type Outcome struct {
	Result  Result
	Err     error  // why it was refused or has failed
	Message string // that error on one line, or a remark
	Remedy  string // the next step after a failure
	Holders []driver.Holder
	Killed  []driver.Holder
	Seconds float64
}

func (o *Outcome) end(result Result, err error) {
	o.Result = result
	o.Err = err
	if err != nil {
		o.Message = oneLine(err)
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
