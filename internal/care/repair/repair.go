// Package repair is the work of gc-card repair. It resets the idle IPUs that a reset could fix, tests them under load,
// and returns those that pass to service. The method repair of a run lists the steps in order.
package repair

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/host"
)

// A Scheduler gives IPUs to jobs. An error of its methods wraps driver.ErrBusy if the answer is no. Any other error
// means that the answer is not known.
type Scheduler interface {
	// CheckNotGiven returns nil if no job has been given the IPU.
	CheckNotGiven(context.Context, *devicemgr.Device) error
	// CheckWithdrawn returns nil if no job can be given the IPU from now on.
	CheckWithdrawn(context.Context, *devicemgr.Device) error
}

// Options say what to repair, and how.
type Options struct {
	// FullOptions describe the test. Their Devices narrow the repair, and their other fields serve the resets too.
	diag.FullOptions
	// DryRun only says what would be done.
	DryRun bool
	// Schedulers are all that may give out this host's IPUs.
	Schedulers []Scheduler
	// Wait is how long they may take to withdraw the IPUs.
	Wait time.Duration
}

// Result says what became of an IPU.
type Result string

const (
	// Planned is the result of a dry run for an IPU that would be repaired.
	Planned  Result = "planned"
	Repaired Result = "repaired"
	// Failed is an attempt that did not help, or was cut short. It counts towards repairs_per_day.
	Failed Result = "failed"
	// Skipped means that the IPU was not touched, and that a later run may repair it.
	Skipped Result = "skipped"
	// Left means that the IPU was not touched, and needs a person.
	Left Result = "left"
)

// IPU is one that needs a repair.
type IPU struct {
	ID      int            `json:"id"`
	Address driver.Address `json:"address"`
	Serial  string         `json:"serial,omitempty"`
	// Findings are those from before the repair.
	Findings []devicemgr.Finding `json:"findings"`
	Result   Result              `json:"result"`
	Message  string              `json:"message"`
	// Checks are those of the test under load, if there was one.
	Checks []diag.Check `json:"checks"`
	// Drains are those that it has afterwards.
	Drains []cardlog.Drain `json:"drains"`
	// Err says why it was not touched. It wraps driver.ErrBusy if the IPU is in use, or a scheduler is not done with it.
	Err error `json:"-"`

	device  *devicemgr.Device
	key     string // of its card
	reset   driver.ResetOptions
	wasHeld bool // by an earlier run, which did not see it pass
}

// Report is the outcome of a run.
type Report struct {
	// Host is as it was before the repairs.
	Host devicemgr.Host
	// IPUs are by id. Those that need no repair are left out.
	IPUs []*IPU
}

type run struct {
	Options
	Report
	host  *host.Host
	cards *cardlog.Log
}

// Run repairs a host. When the context ends, it begins nothing more, and still resets what it has loaded.
// An error means that no IPU was touched.
func Run(ctx context.Context, h *host.Host, options Options) (*Report, error) {
	if options.OnStep == nil {
		options.OnStep = func(string) {}
	}
	r := &run{Options: options, host: h, cards: h.Manager.Cards()}
	if err := r.checkPermitted(); err != nil {
		return nil, err
	}
	if !r.DryRun {
		unlock, err := r.lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if err := r.choose(ctx); err != nil {
		return nil, err
	}
	if !r.DryRun {
		r.repair(ctx)
	}
	for _, ipu := range r.IPUs {
		if card := r.cardOf(ipu.Address); card != nil {
			ipu.Drains = append(ipu.Drains, card.Drains...)
		}
	}
	return &r.Report, nil
}

// repair takes the IPUs through the steps. Each step drops those to which it gives a result.
func (r *run) repair(ctx context.Context) {
	for _, ipu := range r.IPUs {
		r.giveUpIfSpent(ipu)
	}
	for _, ipu := range r.underWay() {
		r.hold(ctx, ipu)
	}
	waitUntil := time.Now().Add(r.Wait)
	for _, ipu := range r.underWay() {
		r.awaitWithdrawal(ctx, ipu, waitUntil)
	}
	for _, ipu := range r.underWay() {
		r.reset(ctx, ipu)
	}
	r.test(ctx)
}

func (r *run) underWay() []*IPU {
	return slices.DeleteFunc(slices.Clone(r.IPUs), func(ipu *IPU) bool { return ipu.Result != Planned })
}

// cardOf returns what the record says now of the card that was at an address, or nil.
func (r *run) cardOf(address driver.Address) *cardlog.Card {
	return r.host.Manager.CardsOf(&r.Host).At(address)
}

func (r *run) report(ipu *IPU, format string, args ...any) {
	r.OnStep(ipu.device.String() + ": " + fmt.Sprintf(format, args...))
}
