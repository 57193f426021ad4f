package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/telemetry"
)

// A scheduler that has not withdrawn an IPU yet is asked less and less often, to spare a cluster's controller.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// giveUpIfSpent deals with an IPU whose last allowed repair was killed. The record then leaves it to a person.
func (r *run) giveUpIfSpent(ipu *IPU) {
	if ipu.wasHeld && errors.Is(ipu.Err, cardlog.ErrNoRepairsLeft) {
		r.release(ipu, "no more repairs are tried")
	}
}

func (r *run) release(ipu *IPU, reason string) {
	if err := r.cards.Release(ipu.key, reason); err != nil {
		ipu.Message += fmt.Sprintf("; it stays drained, since the record could not be written: %v", err)
	}
}

// hold takes the IPU out of service.
func (r *run) hold(ctx context.Context, ipu *IPU) {
	err := checkInterrupt(ctx)
	if err == nil {
		err = r.cards.HoldForRepair(ipu.key, ipu.describeHold())
	}
	if err != nil {
		ipu.leaveAlone(err)
	}
}

// stepBack leaves an IPU that is held, and has not been touched, as this run found it.
func (r *run) stepBack(ctx context.Context, ipu *IPU, err error) {
	ipu.leaveAlone(cmp.Or(checkInterrupt(ctx), err))
	if !ipu.wasHeld {
		r.release(ipu, "the repair was put off")
	}
}

func checkInterrupt(ctx context.Context) error {
	if ctx.Err() != nil {
		return diag.ErrInterrupted
	}
	return nil
}

// awaitWithdrawal waits until no scheduler can give the IPU to a job.
func (r *run) awaitWithdrawal(ctx context.Context, ipu *IPU, until time.Time) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := r.checkWithdrawn(ctx, ipu.device)
		if err == nil {
			return
		}
		if !errors.Is(err, driver.ErrBusy) || !time.Now().Before(until) || ctx.Err() != nil {
			r.stepBack(ctx, ipu, err)
			return
		}
		if pause == firstPause {
			r.report(ipu, "waiting up to %v; %v", r.Wait, err)
		}
		deadline.Sleep(ctx, min(pause, time.Until(until)))
	}
}

func (r *run) checkWithdrawn(ctx context.Context, d *devicemgr.Device) error {
	for _, scheduler := range r.Schedulers {
		if err := scheduler.CheckWithdrawn(ctx, d); err != nil {
			return explainDoubt(err, "whether a job could be given it")
		}
	}
	return nil
}

// checkOurs asks in this order, since an IPU that is not given once it is withdrawn stays so.
func (r *run) checkOurs(ctx context.Context, ipu *IPU) error {
	card := r.cardOf(ipu.Address)
	switch {
	case card == nil || !card.HasDrain(cardlog.ForRepair):
		return cardlog.ErrNotHeld
	case card.NeedsPerson():
		return cardlog.ErrNeedsPerson
	}
	if err := r.checkWithdrawn(ctx, ipu.device); err != nil {
		return err
	}
	return r.checkNotGiven(ctx, ipu.device)
}

// begin checks everything again, since the wait may have been long, and counts the attempt.
func (r *run) begin(ctx context.Context, ipu *IPU) (*devicemgr.ResetPlan, error) {
	plan, err := r.planReset(ctx, string(ipu.Address), ipu.reset)
	if err != nil {
		return nil, err
	}
	if err := plan.Preview()[0].Err; err != nil {
		return nil, err
	}
	if err := cmp.Or(r.checkOurs(ctx, ipu), checkInterrupt(ctx)); err != nil {
		return nil, err
	}
	return plan, r.cards.BeginRepair(ipu.key, ipu.describeReset())
}

func (r *run) reset(ctx context.Context, ipu *IPU) {
	plan, err := r.begin(ctx, ipu)
	if err != nil {
		r.stepBack(ctx, ipu, err)
		return
	}
	r.report(ipu, "resetting")
	switch result := plan.Run(ctx)[0]; {
	case result.Result == resetlog.Failed:
		r.end(ipu, Failed, ipu.describeReset()+" failed", result.Message)
	case result.Result != resetlog.OK:
		r.end(ipu, Failed, "its reset could not begin", result.Message)
	case needsReset(result.Findings):
		r.end(ipu, Failed, ipu.describeReset()+" did not end its findings", result.Message)
	}
}

// test loads all of the IPUs at once. On a host that has no test, the reset's own checks are all the evidence there is.
func (r *run) test(ctx context.Context) {
	noTests := diag.CheckLoadTests(r.host)
	for _, ipu := range r.underWay() {
		if noTests != nil {
			r.end(ipu, Repaired, ipu.describeReset()+" worked, and it was not tested under load", withoutKind(noTests))
		} else if err := cmp.Or(checkInterrupt(ctx), r.checkOurs(ctx, ipu)); err != nil {
			r.endUntested(ipu, err)
		}
	}
	ipus := r.underWay()
	if len(ipus) == 0 {
		return
	}
	var devices []devicemgr.Device
	for _, ipu := range ipus {
		devices = append(devices, *ipu.device)
	}
	// The quick checks are left out. They count errors since the boot, and compare versions, which no repair changes.
	report := diag.NewReport(&telemetry.Snapshot{Host: r.Host}, devices)
	options := r.FullOptions
	options.Devices = devicemgr.FormatAddresses(devices)
	err := diag.Full(ctx, r.host, report, options)
	for i, ipu := range ipus {
		r.judge(ipu, report.Devices[i], err)
	}
}

func (r *run) judge(ipu *IPU, test *diag.Device, notRun error) {
	ipu.Checks = append(ipu.Checks, test.Checks...)
	switch {
	case len(test.Blamed) > 0 || test.LeftUnsound():
		r.end(ipu, Failed, fmt.Sprintf("after %s, its test under load %s", ipu.describeReset(), test.PublicMessage()), "")
	case notRun != nil || errors.Is(test.NotRun, diag.ErrInterrupted) || errors.Is(test.NotRun, driver.ErrBusy):
		r.endUntested(ipu, cmp.Or(notRun, test.NotRun))
	case test.Result == diag.Fail: // The fault may be the host's or a tool's, and gc-diag would not drain it either.
		outcome := " worked; its test under load " + test.PublicMessage() + ", which need not be the card's fault"
		r.end(ipu, Repaired, ipu.describeReset()+outcome, "")
	case test.NotRun != nil:
		r.endUntested(ipu, test.NotRun)
	default:
		r.end(ipu, Repaired, ipu.describeReset()+" worked, and it passed a test under load", "")
	}
}

func (r *run) endUntested(ipu *IPU, why error) {
	r.end(ipu, Failed, "after "+ipu.describeReset()+", its test under load gave no result", why.Error())
}

// end closes an attempt. The detail stays out of the record, since it may name a user or a process.
func (r *run) end(ipu *IPU, result Result, outcome, detail string) {
	ipu.Result = result
	ipu.Message = outcome
	if detail != "" {
		ipu.Message += ": " + detail
	}
	if err := r.cards.EndRepair(ipu.key, result == Repaired, outcome); err != nil {
		ipu.Result = Failed
		ipu.Message += fmt.Sprintf("; it stays drained, since the record could not be written: %v", err)
	}
}
