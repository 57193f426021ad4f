package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	// settleTime is how long a device has to come back after its reset has returned.
	settleTime   = 10 * time.Second
	settlePeriod = 100 * time.Millisecond
	// maxLoggedHolders keeps an entry far below the log's longest line, whatever a job has forked.
	maxLoggedHolders = 64
)

// run resets the device, verifies it against how it was before, and logs that.
func (t *task) run(before *view) {
	b := t.batch
	p := t.batch.plan
	t.begin()
	defer b.held.ShowResetting(t.reaches)()

	p.report(&t.device, "resetting (%s)", t.reset.Method)
	attachment := b.attached[t.device.Address]
	b.underWay.Add(1)
	if t.reset.Serial {
		p.manager.serial.running.Store(&t.device)
	}
	err := within(p.request.Timeout, func(ctx context.Context) error {
		defer b.underWay.Done()
		defer p.manager.serial.running.CompareAndSwap(&t.device, nil)
		return t.reset.Run(ctx, attachment)
	})
	switch {
	case errors.Is(err, driver.ErrBusy), errors.Is(err, driver.ErrUnsupported), errors.Is(err, driver.ErrNotPermitted):
		t.finish(resetlog.Refused, err)
		return
	case errors.Is(err, errOverdue):
		t.result.Remedy = "if it is only slow, give it a longer --timeout; otherwise power-cycle the host"
	case err != nil:
		t.result.Remedy = t.nextStep()
	default:
		p.report(&t.device, "verifying")
		err = t.verify(before)
	}
	if err != nil {
		t.finish(resetlog.Failed, err)
		return
	}
	if t.result.Message == "" && !t.device.Address.Remote() && b.unattached[t.device.Address] != nil {
		t.result.Message = "it could not be attached first: " + oneLine(b.unattached[t.device.Address])
	}
	t.finish(resetlog.OK, nil)
}

func (t *task) nextStep() string {
	if machine, _, remote := t.device.Address.Fabric(); remote {
		return "reset the partition; if that fails, power-cycle the machine " + machine
	}
	return fmt.Sprintf("look for %s in dmesg, then power-cycle the host", t.device.Address)
}

// verify waits for all that the reset reached to be back, and says what is wrong if they are not.
func (t *task) verify(before *view) error {
	p := t.batch.plan
	settling, cancel := deadline.WithTimeout(context.Background(), min(settleTime, p.request.Timeout))
	defer cancel()
	for {
		lastLook := settling.Err() != nil // a slow SDK must not use up the time that the device has
		after, err := p.observer.look()
		found := &defect{message: fmt.Sprint(err), mayPass: true}
		if err == nil {
			found = t.inspect(before, after)
		}
		if found == nil {
			t.forgiveFatalErrors(after.byAddress[t.device.Address])
			return nil
		}
		if !found.mayPass || lastLook {
			t.result.Remedy = found.remedy
			if found.remedy == "" {
				t.result.Remedy = t.nextStep()
			}
			return errors.New("after the reset, " + found.message)
		}
		time.Sleep(settlePeriod)
	}
}

// forgiveFatalErrors ends the finding pcie-fatal of a device that has been reset with success.
func (t *task) forgiveFatalErrors(d *Device) {
	err := t.batch.plan.manager.saveBaseline(d)
	if err != nil {
		t.result.Message = "its fatal PCIe errors still count, since the reset could not be recorded: " + oneLine(err)
		return
	}
	t.result.Findings = slices.DeleteFunc(t.result.Findings, func(f Finding) bool { return f.Code == PCIeFatal })
}

// A defect is what is wrong with a device after a reset.
type defect struct {
	message string
	remedy  string // "" for a power cycle
	mayPass bool   // a device that is still coming back looks like this
}

func (t *task) inspect(before, after *view) *defect {
	for _, address := range t.reaches {
		was := *before.byAddress[address]
		is := *after.byAddress[address]
		was.Resetting = false
		is.Resetting = false // it is our own reset that the findings must not excuse
		was.Health, was.Findings = Diagnose(&was, time.Now())
		is.MissedBySDK = false // compared below with how it was before
		is.Health, is.Findings = Diagnose(&is, time.Now())
		own := address == t.device.Address
		if own {
			t.result.Findings = is.Findings
		} else if was.Health == Failed {
			continue // not this reset's doing
		}

		found := compare(&was, &is)
		switch sdk := after.Sources.SDK; {
		case found != nil:
		case was.InSDK && sdk.Error != "": // only the SDK would show a device error
			found = &defect{"it cannot be checked, since " + sdk.Error, "run gc-info --health once the SDK answers", true}
		case was.InSDK && !is.InSDK:
			found = &defect{message: "the SDK no longer lists it", mayPass: true}
		case was.MissedBySDK && !is.InSDK:
			found = &defect{message: "the SDK still does not list it", mayPass: true}
		case own && t.result.Parity && is.NeedsParityInit:
			found = &defect{message: "its tile memory still has no parity"}
		default:
			continue
		}
		if !own {
			found.message = fmt.Sprintf("%s on the same card is unwell: %s", &is, found.message)
		}
		return found
	}
	return nil
}

// compare finds what the kernel or the device itself shows to be wrong. A link that was narrow before is no defect.
func compare(was, is *Device) *defect {
	errorsBefore, counted := was.Total()
	errorsNow, _ := is.Total()
	switch {
	case is.Contact != Answering:
		return &defect{message: is.ContactReason, mayPass: true}
	case is.NoDriver:
		return &defect{is.Findings[0].Message, is.Findings[0].Remedy, !was.NoDriver}
	case is.Health == Failed:
		return &defect{message: is.Findings[0].Message}
	case !is.Suspended && (shrank(was.LinkWidth, is.LinkWidth) || shrank(was.LinkSpeed, is.LinkSpeed)):
		message := strings.TrimSpace("its link is down from " + DescribeLink(was.LinkSpeed, was.LinkWidth))
		if now := DescribeLink(is.LinkSpeed, is.LinkWidth); now != "" {
			message += " to " + now
		}
		return &defect{message: message, mayPass: true}
	case counted && errorsNow > errorsBefore:
		return &defect{
			message: fmt.Sprintf("its PCIe error counters have risen from %d to %d", errorsBefore, errorsNow),
			remedy:  fmt.Sprintf("look for AER reports on %s in dmesg; if they go on, reseat the card", is.Address),
		}
	}
	return nil
}

func shrank[T int | float64](before, after *T) bool {
	return before != nil && (after == nil || *after < *before)
}

// begin logs the intent, once, before anything is done to the device or its holders.
func (t *task) begin() {
	if t.begun.IsZero() {
		t.begun = time.Now()
		t.log(resetlog.Started)
	}
}

func (t *task) finish(result resetlog.Result, err error) {
	t.result.end(result, err)
	if !t.begun.IsZero() {
		t.result.Seconds = float64(time.Since(t.begun).Milliseconds()) / 1e3
	}
	t.log(result)
}

func (t *task) log(result resetlog.Result) {
	p := t.batch.plan
	r := &t.result
	entry := resetlog.Entry{
		Time: time.Now(), Run: p.run, Address: r.Address, ID: r.ID, Result: result,
		Method: string(r.Method), Parity: r.Parity, Memory: r.Memory, Force: p.request.Force,
		User: p.request.User, SudoUser: p.request.SudoUser, Killed: r.Killed[:min(len(r.Killed), maxLoggedHolders)],
		Seconds: r.Seconds, Message: driver.Printable(r.Message),
	}
	err := errors.New("no state folder is named")
	if dir := p.manager.StateDir(); dir != "" {
		err = within(logTimeout, func(context.Context) error { return resetlog.Append(dir, entry) })
	}
	if err != nil && p.request.OnUnlogged != nil {
		p.reporting.Lock()
		defer p.reporting.Unlock()
		p.request.OnUnlogged(entry, err)
	}
}
