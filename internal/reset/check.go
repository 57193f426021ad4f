package reset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/gctools/driver"
)

// An obstacle is why one IPU keeps its batch from being reset.
type obstacle struct {
	ipu *IPU
	err error
}

type obstacles []obstacle

// retryable reports whether there are obstacles, and waiting could clear them all.
func (o obstacles) retryable() bool {
	isLasting := func(one obstacle) bool { return !errors.Is(one.err, driver.ErrBusy) }
	return len(o) > 0 && !slices.ContainsFunc(o, isLasting)
}

// errorFor returns the obstacle of a task's IPU, or else that of another IPU of its batch.
func (o obstacles) errorFor(t *Task) error {
	for _, one := range o {
		if one.ipu.Address == t.IPU.Address {
			return one.err
		}
	}
	if t.Reset.WholePartition {
		return fmt.Errorf("the partition is not reconfigurable, so all of its IPUs must be idle, and %s is %w",
			o[0].ipu, o[0].err)
	}
	note := ""
	if t.IPU.MatesUnknown && o[0].ipu.MatesUnknown {
		note = "; which IPUs share a card is not known, unless the SDK or GCDA_CONFIG_FILE tells"
	}
	whole := "group or card"
	if t.IPU.Address.Remote() {
		whole = "group"
	}
	return fmt.Errorf("its %s includes %s, which is %w%s", whole, o[0].ipu, o[0].err, note)
}

var errOtherReset = fmt.Errorf("%w: another gc-reset has it", driver.ErrBusy)

// An unknownUseError counts as busy, since the IPU may be.
type unknownUseError struct{ reason string }

func (e unknownUseError) Error() string { return "not known to be idle: " + e.reason }
func (unknownUseError) Unwrap() error   { return driver.ErrBusy }

// unknownUse returns the obstacle of an IPU that may be in use, or nil if Force overrides that. Whoever is sure of one
// IPU of a partition need not know of the others, so there it covers only those that were named.
func (a *attempt) unknownUse(ipu *IPU, reason string) error {
	switch {
	case a.isWholePartition() && a.taskFor(ipu.Address) == nil:
		return unknownUseError{reason + "; only an IPU that is named can be forced"}
	case a.options.Force:
		return nil
	}
	return driver.Force.Errorf("%w", unknownUseError{reason})
}

// check surveys the host, and returns what is in the way. Holders may be killed once the wait for them is over.
func (a *attempt) check(context.Context) obstacles {
	return a.surveyAndCheck(a.options.Kill && a.waitIsOver())
}

func (a *attempt) surveyAndCheck(mayKill bool) obstacles {
	state, err := a.host.Survey()
	if err != nil {
		return a.blockAll(err)
	}
	a.state = state
	return a.findObstacles(state, mayKill)
}

// findObstacles also notes each task's holders in its outcome. With mayKill, holders that can be signalled are no
// obstacle.
func (a *attempt) findObstacles(state State, mayKill bool) obstacles {
	for _, t := range a.tasks {
		t.Holders = holdersOf(state, t.Reaches)
	}
	var victims []driver.Holder
	if mayKill {
		victims = a.victims(state)
	}
	var found obstacles
	for _, address := range a.reaches {
		ipu := state.IPUs[address]
		err := a.checkIPU(ipu, victims)
		if err != nil {
			found = append(found, obstacle{ipu, err})
		}
	}
	return found
}

func (a *attempt) checkIPU(ipu *IPU, victims []driver.Holder) error {
	t := a.taskFor(ipu.Address)
	switch {
	case t != nil && t.Unfit != nil && !ipu.Absent: // This comes first, since waiting would not help.
		return t.Unfit
	case ipu.Resetting && a.held == nil:
		return errOtherReset
	case ipu.Absent && t != nil:
		return fmt.Errorf("%w: %s, so no reset can reach it; %s", driver.ErrLost, ipu.NoAnswer, ipu.Remedy)
	case ipu.Absent && a.isWholePartition(): // Its job may still have it.
		return fmt.Errorf("%w: %s; %s", driver.ErrLost, ipu.NoAnswer, ipu.Remedy)
	case ipu.Absent:
		return nil
	}
	return a.checkUse(ipu, victims)
}

// checkUse accepts an IPU that is idle, or whose holders are all among the victims and can be signalled.
func (a *attempt) checkUse(ipu *IPU, victims []driver.Holder) error {
	switch {
	case ipu.Use == driver.Idle:
		return nil
	case ipu.Use != driver.Busy && a.evicted[ipu.Address]:
		return nil // After an eviction, the attach shows whether the last holder has gone.
	case ipu.Use != driver.Busy:
		return a.unknownUse(ipu, ipu.Reason)
	}

	busy := fmt.Errorf("%w: %s", driver.ErrBusy, ipu.Who())
	isSpared := func(holder driver.Holder) bool { return !slices.ContainsFunc(victims, holder.Same) }
	if len(ipu.Holders) == 0 || slices.ContainsFunc(ipu.Holders, isSpared) {
		return busy
	}
	for _, holder := range ipu.Holders {
		if holder.Foreign {
			return fmt.Errorf("%w, which is never killed, since it is not a process of this host", busy)
		}
		if holder.PID == os.Getpid() {
			return fmt.Errorf("%w, which includes this process", busy)
		}
		if err := a.host.Signal(holder, 0); err != nil {
			return cannotKill(holder, err)
		}
	}
	return nil
}

// checkUnattached says why the reset cannot go ahead, now that the attach to an IPU has failed with this error.
func (a *attempt) checkUnattached(ipu *IPU, attachErr error) error {
	t := a.taskFor(ipu.Address)
	switch {
	case errors.Is(attachErr, driver.ErrBusy), errors.Is(attachErr, driver.ErrNotPermitted):
		return attachErr
	case t != nil && t.Reset.NeedsAttach:
		return driver.UsePCIMethod.Errorf("%w; the method %s needs it attached", attachErr, t.Reset.Method)
	}
	return a.checkEvidence(ipu)
}

// checkEvidence accepts an IPU that is not attached only if a complete search found no holder.
func (a *attempt) checkEvidence(ipu *IPU) error {
	switch {
	case ipu.Absent:
		return nil
	case ipu.Use != driver.Idle:
		return a.unknownUse(ipu, ipu.Reason)
	case ipu.Unconfirmed != "":
		return a.unknownUse(ipu, "it could not be attached, and "+ipu.Unconfirmed)
	}
	return nil
}

// recheck checks a task again after it has waited its turn, since a job may have taken an unattached IPU.
// It also renews the state with which the reset is compared.
func (a *attempt) recheck(t *Task) error {
	err := a.checkQueue()
	if err != nil {
		return err
	}
	survey := a.host.SurveyDevices
	if slices.ContainsFunc(t.Reaches, func(address driver.Address) bool { return a.attached[address] == nil }) {
		survey = a.host.Survey
	}
	a.state, err = survey()
	if err != nil {
		return err
	}
	for _, address := range t.Reaches {
		ipu := a.state.IPUs[address]
		if a.attached[address] != nil || ipu.Absent {
			continue
		}
		err := cmp.Or(a.checkUse(ipu, nil), a.checkEvidence(ipu))
		if err != nil {
			return obstacles{{ipu, err}}.errorFor(t)
		}
	}
	return nil
}

// holdersOf returns each process once.
func holdersOf(state State, addresses []driver.Address) []driver.Holder {
	var holders []driver.Holder
	for _, address := range addresses {
		for _, holder := range state.IPUs[address].Holders {
			if !slices.ContainsFunc(holders, holder.Same) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}
