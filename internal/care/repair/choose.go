package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/diag"
)

// This file decides which IPUs are repaired. It changes nothing.

var (
	errIPUPOD = fmt.Errorf("%w: an IPU-POD is not repaired, since its hosts share no lock; "+
		"stop its jobs on every host, and run gc-reset --unhealthy", driver.ErrUnsupported)
	errNoSDK = fmt.Errorf("%w: only the SDK can show a device's error and reset it; set sdk_bin in the settings",
		driver.ErrUnsupported)
	errHot = fmt.Errorf("%w: it is hot, and cannot be tested until it has cooled", driver.ErrBusy)
)

// planReset always chooses the SDK's method, which resets one IPU. The kernel's may reach the other IPU of the card,
// and so would put a healthy IPU out of service, or wait for its job.
func (r *run) planReset(ctx context.Context, devices string, options driver.ResetOptions) (*devicemgr.ResetPlan, error) {
	options.Method = driver.MethodSDK
	return r.host.Manager.PlanReset(ctx, devicemgr.ResetRequest{
		Devices: devices, ResetOptions: options, Timeout: r.Timeout, User: r.User, SudoUser: r.SudoUser,
	})
}

// choose lists the IPUs that need a repair. Those that can have one now are Planned.
func (r *run) choose(ctx context.Context) error {
	plan, err := r.planReset(ctx, r.Devices, driver.ResetOptions{})
	if err != nil {
		return err
	}
	r.Host = plan.Host
	previews := plan.Preview()
	if slices.ContainsFunc(previews, func(p devicemgr.ResetResult) bool { return p.Address.Remote() }) {
		return errIPUPOD
	}
	if len(previews) > 0 && r.Host.Sources.SDK == nil && !r.host.Simulated {
		return errNoSDK
	}
	view := r.host.Manager.CardsOf(&r.Host)
	if view.ReadErr != nil {
		return fmt.Errorf("nothing is repaired without the cards' record: %w", view.ReadErr)
	}
	for _, preview := range previews {
		ipu := newIPU(r.Host.Device(preview.ID), view)
		if ipu == nil {
			continue
		}
		r.IPUs = append(r.IPUs, ipu)
		if err := r.checkChoice(ctx, ipu, view, preview); err != nil {
			ipu.leaveAlone(err)
			continue
		}
		ipu.Message = r.describePlan(ipu)
	}
	return nil
}

// newIPU returns nil if the device needs no repair. One whose last repair failed or was cut short needs another, even
// if it looks well now.
func newIPU(d *devicemgr.Device, view *cardlog.View) *IPU {
	ipu := &IPU{
		ID: d.ID, Address: d.Address, Serial: d.Serial, Findings: d.Findings, Result: Planned,
		Checks: []diag.Check{}, Drains: []cardlog.Drain{}, device: d,
	}
	if card := view.At(d.Address); card != nil {
		ipu.key = card.Key
		ipu.wasHeld = card.HasDrain(cardlog.ForRepair)
	}
	var needed bool
	ipu.reset, needed = d.NeedsReset()
	if !needed && !ipu.wasHeld {
		return nil
	}
	return ipu
}

func (r *run) checkChoice(ctx context.Context, ipu *IPU, view *cardlog.View, preview devicemgr.ResetResult) error {
	card := view.At(ipu.Address)
	switch {
	case card == nil:
		return cardlog.ErrUnknownCard
	case card.NeedsPerson():
		return fmt.Errorf("%w: %s", cardlog.ErrNeedsPerson, card.Drains[0].Reason)
	case view.StandingOf(card).RepairsLeft == 0:
		return cardlog.ErrNoRepairsLeft
	case preview.Err != nil:
		return preview.Err
	case ipu.device.Has(devicemgr.Hot):
		return errHot
	}
	return r.checkNotGiven(ctx, ipu.device)
}

func (r *run) checkNotGiven(ctx context.Context, d *devicemgr.Device) error {
	for _, scheduler := range r.Schedulers {
		if err := scheduler.CheckNotGiven(ctx, d); err != nil {
			return explainDoubt(err, "whether a job has been given it")
		}
	}
	return nil
}

// explainDoubt leaves a scheduler's plain no as it is.
func explainDoubt(err error, question string) error {
	if errors.Is(err, driver.ErrBusy) {
		return err
	}
	return fmt.Errorf("it is not known %s: %w", question, err)
}

func (r *run) describePlan(ipu *IPU) string {
	if err := diag.CheckLoadTests(r.host); err != nil {
		return fmt.Sprintf("%s, with no test under load (%s)", ipu.describeReset(), withoutKind(err))
	}
	return ipu.describeReset() + " and a test under load"
}

func (ipu *IPU) describeReset() string {
	if ipu.reset.Parity {
		return "a reset with parity"
	}
	return "a reset"
}

// describeHold gives the reason for the IPU's drain, which every user can read.
func (ipu *IPU) describeHold() string {
	for _, finding := range ipu.Findings {
		if needsReset([]devicemgr.Finding{finding}) {
			return "it must pass a repair, after " + string(finding.Code)
		}
	}
	return "it must pass a repair"
}

func needsReset(findings []devicemgr.Finding) bool {
	d := devicemgr.Device{Findings: findings}
	_, needed := d.NeedsReset()
	return needed
}

// leaveAlone ends the run for an IPU that has not been touched.
func (ipu *IPU) leaveAlone(err error) {
	ipu.Result = Skipped
	ipu.Message = err.Error()
	ipu.Err = err
	if errors.Is(err, cardlog.ErrNeedsPerson) || errors.Is(err, cardlog.ErrNoRepairsLeft) {
		ipu.Result = Left
	}
}

// withoutKind words an error for the middle of a sentence.
func withoutKind(err error) string {
	return strings.TrimPrefix(err.Error(), driver.ErrUnsupported.Error()+": ")
}
