package devicemgr

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
)

const (
	// DefaultResetTimeout is how long one step of a reset may take.
	DefaultResetTimeout = 2 * time.Minute
	// DefaultGrace is how long a holder has between SIGTERM and SIGKILL.
	DefaultGrace = 10 * time.Second
)

// ResetRequest says what to reset, and how. The zero value is every idle IPU, by the SDK's tool.
type ResetRequest struct {
	// Devices names IPUs as Host.Select reads them, or with "" all. A group is reset whole or not at all.
	Devices string
	// Unhealthy narrows them to those with a finding that a reset could cure.
	Unhealthy bool
	driver.ResetOptions

	// Wait is how long to wait for holders to leave.
	Wait time.Duration
	// Kill ends those that are still there then. It needs Devices.
	Kill bool
	// Grace is the time between SIGTERM and SIGKILL; DefaultGrace if zero, and none if negative.
	Grace time.Duration
	// Force resets a device whose use is unknown. It never overrides a holder.
	Force bool
	// Timeout limits each step; DefaultResetTimeout if zero.
	Timeout time.Duration

	// User and SudoUser go into the log.
	User, SudoUser string
	// OnStep, if set, is told what is being done to a device, and OnUnlogged of an entry that the log did not take.
	// No two calls overlap.
	OnStep     func(device *Device, step string)
	OnUnlogged func(resetlog.Entry, error)
}

// Results that are never logged, beside resetlog.Outcomes.
const (
	// Planned is a device that nothing keeps from being reset.
	Planned resetlog.Result = "planned"
	// Skipped is a device that was not begun, since the context had ended.
	Skipped resetlog.Result = "skipped"
)

// ResetResult is what became of one device, or would.
type ResetResult struct {
	ID      int              `json:"id"`
	Address driver.Address   `json:"address"`
	Result  resetlog.Result  `json:"result"`
	Method  driver.Method    `json:"method"`
	Parity  bool             `json:"parity"`
	Memory  bool             `json:"memory"`
	Affects []driver.Address `json:"also_affects"` // the other IPUs that the method may reach
	Holders []driver.Holder  `json:"holders"`      // of any of them, when last looked at before the reset
	Killed  []driver.Holder  `json:"killed"`
	Seconds float64          `json:"duration_seconds"`
	Message string           `json:"message,omitempty"` // why it was refused or failed, or a remark
	Remedy  string           `json:"remedy,omitempty"`  // the next step after a failure

	// Findings are the device's after the reset, or before it if there was none.
	Findings []Finding `json:"findings"`
	// Err is the cause of a refusal or failure. It wraps driver.ErrBusy if the device is in use, or may be.
	Err error `json:"-"`
}

// ResetPlan is a request, resolved against the host as it was. Making one opens no device.
type ResetPlan struct {
	// Host is what the plan was made from.
	Host Host
	// Unhelped are the devices that were left out since they have findings, but none that a reset could cure.
	Unhelped []Device

	manager  *Manager
	request  ResetRequest
	run      string
	observer *observer
	batches  []*batch
	notices  notices

	reporting sync.Mutex
}

// serialResets keeps apart the resets whose method allows only one at a time.
type serialResets struct {
	turn    sync.Mutex             // held by the batch that is at work
	running atomic.Pointer[Device] // stays set while a reset that has timed out goes on in the kernel
}

// PlanReset works out what a request would do. An error means that the request as a whole is wrong; what is in the
// way of one device is in its result.
func (m *Manager) PlanReset(ctx context.Context, request ResetRequest) (*ResetPlan, error) {
	switch {
	case request.Devices == "" && request.Kill:
		return nil, fmt.Errorf("%w: --kill needs the IPUs named with -d", ErrSelection)
	case request.Devices == "" && request.Method == driver.MethodC600:
		return nil, fmt.Errorf("%w: --method c600 is only for cards that you name with -d, and so vouch for as C600s",
			ErrSelection)
	}
	request.Timeout = cmp.Or(request.Timeout, DefaultResetTimeout)
	request.Grace = cmp.Or(request.Grace, DefaultGrace)
	p := &ResetPlan{manager: m, request: request, run: rand.Text()[:12], observer: &observer{manager: m}}
	seen, err := p.observer.first(ctx)
	if err != nil {
		return nil, err
	}
	p.Host = seen.Host
	targets, err := seen.resetTargets(request.Devices)
	if err != nil {
		return nil, err
	}
	p.gather(targets)
	for _, b := range p.batches {
		b.foreseen = b.check(seen, request.Kill)
	}
	return p, nil
}

// Preview returns, by id, how each reset would begin: planned or refused.
func (p *ResetPlan) Preview() []ResetResult {
	return p.results(func(t *task) ResetResult {
		result := t.result
		if len(t.batch.foreseen) > 0 {
			result.end(resetlog.Refused, t.batch.foreseen.inTheWayOf(&t.device))
		}
		return result
	})
}

// Run carries the plan out, once, and returns the results by id. It checks everything again under the lock. When
// the context ends no further device is begun, and those that have been are seen through.
func (p *ResetPlan) Run(ctx context.Context) []ResetResult {
	deadline := time.Now().Add(p.request.Wait)
	var running sync.WaitGroup
	for _, b := range p.batches {
		begun := make(chan struct{})
		running.Go(func() { b.run(ctx, deadline, sync.OnceFunc(func() { close(begun) })) })
		<-begun // so that serial resets go by id
	}
	running.Wait()

	results := p.results(func(t *task) ResetResult { return t.result })
	touched := func(r ResetResult) bool { return r.Result == resetlog.OK || r.Result == resetlog.Failed }
	if dir := p.manager.StateDir(); dir != "" && slices.ContainsFunc(results, touched) {
		_ = within(logTimeout, func(context.Context) error {
			resetlog.SaveSummary(dir)
			return nil
		})
	}
	return results
}

func (p *ResetPlan) results(of func(*task) ResetResult) []ResetResult {
	results := []ResetResult{}
	for _, b := range p.batches {
		for _, t := range b.tasks {
			results = append(results, of(t))
		}
	}
	slices.SortFunc(results, func(a, b ResetResult) int { return a.ID - b.ID })
	return results
}

func (r *ResetResult) end(result resetlog.Result, err error) {
	r.Result = result
	r.Err = err
	if err != nil {
		r.Message = oneLine(err)
	}
}

func (p *ResetPlan) report(device *Device, format string, args ...any) {
	if p.request.OnStep != nil {
		p.reporting.Lock()
		defer p.reporting.Unlock()
		p.request.OnStep(device, fmt.Sprintf(format, args...))
	}
}
