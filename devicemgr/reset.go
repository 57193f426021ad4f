package devicemgr

import (
	"cmp"
	"context"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/reset"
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
	// Unhealthy narrows them to those with a finding that a reset could fix.
	Unhealthy bool
	driver.ResetOptions

	// Wait is how long to wait for holders to leave.
	Wait time.Duration
	// Kill ends the holders that remain after Wait. It needs Devices.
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

// These results are possible in addition to resetlog.Outcomes. They are never logged.
const (
	// Planned is a device that nothing keeps from being reset.
	Planned = resetlog.Result(reset.Planned)
	// Skipped is a device that was not begun, since the context had ended.
	Skipped = resetlog.Result(reset.Skipped)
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
	// A *driver.HintError in it suggests a way out.
	Err error `json:"-"`
}

// ResetPlan is a request, resolved against the host as it was. Making one opens no device.
type ResetPlan struct {
	// Host is what the plan was made from.
	Host Host
	// Unhelped are the devices that were left out since they have findings, but none that a reset could fix.
	// A drain does not count, and is left out of their findings.
	Unhelped []Device

	host  *resetHost
	tasks []*reset.Task // by id
	steps *reset.Plan
}

// PlanReset works out what a request would do. An error means that the request as a whole is wrong. What is in the
// way of one device is in its result.
func (m *Manager) PlanReset(ctx context.Context, request ResetRequest) (*ResetPlan, error) {
	switch {
	case request.Devices == "" && request.Kill:
		return nil, driver.NameDevices.Errorf("%w: only the holders of named IPUs are killed", ErrSelection)
	case request.Devices == "" && request.Method == driver.MethodC600:
		return nil, driver.NameDevices.Errorf("%w: the method c600 is only for named IPUs that you know to be C600s",
			ErrSelection)
	}
	host := &resetHost{Backend: m.backend, manager: m}
	err := host.refresh(ctx, driver.Thorough, true)
	if err != nil {
		return nil, err
	}
	host.skipSDK = host.last.SDKError() != ""

	p := &ResetPlan{Host: host.last, host: host}
	targets, err := p.Host.resetTargets(request.Devices)
	if err != nil {
		return nil, err
	}
	groups := p.addTasks(request, targets)
	p.steps = reset.NewPlan(host, m.resetOptions(request, &p.Host), host.state, groups)
	return p, nil
}

func (m *Manager) resetOptions(request ResetRequest, host *Host) reset.Options {
	return reset.Options{
		Wait: request.Wait, Kill: request.Kill, Force: request.Force,
		Grace:   cmp.Or(request.Grace, DefaultGrace),
		Timeout: cmp.Or(request.Timeout, DefaultResetTimeout),
		Locker:  m.locker, Queue: &m.resets, Logger: m.newResetLogger(request, host),
	}
}

// Preview returns the results by id without resetting anything. Each is Planned or refused.
func (p *ResetPlan) Preview() []ResetResult {
	outcomes := p.steps.Preview()
	results := make([]ResetResult, len(p.tasks))
	for i, t := range p.tasks {
		results[i] = p.resultOf(t, outcomes[t])
	}
	return results
}

// Run carries the plan out, once, and returns the results by id. It checks everything again under the lock.
// When the context ends, it begins no more resets, and finishes those that have begun.
func (p *ResetPlan) Run(ctx context.Context) []ResetResult {
	p.steps.Run(ctx)
	results := make([]ResetResult, len(p.tasks))
	for i, t := range p.tasks {
		results[i] = p.resultOf(t, t.Outcome)
	}
	return results
}

func (p *ResetPlan) resultOf(t *reset.Task, outcome reset.Outcome) ResetResult {
	findings := p.Host.Device(t.IPU.ID).Findings
	if outcome.Result == reset.OK || outcome.Result == reset.Failed {
		findings = p.host.findingsAfterReset(t.IPU.ID)
	}
	return ResetResult{
		ID: t.IPU.ID, Address: t.IPU.Address, Result: resetlog.Result(outcome.Result),
		Method: t.Method(), Parity: t.Options.Parity, Memory: t.Options.Memory, Affects: t.Reaches[1:],
		Holders: append([]driver.Holder{}, outcome.Holders...), // In JSON, an empty list is [] and not null.
		Killed:  append([]driver.Holder{}, outcome.Killed...),
		Seconds: outcome.Seconds, Message: outcome.Message, Remedy: outcome.Remedy, Findings: findings, Err: outcome.Err,
	}
}
