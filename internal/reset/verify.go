package reset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	// settleTime is how long an IPU has to come back after its reset has returned.
	settleTime   = 10 * time.Second
	settlePeriod = 100 * time.Millisecond
)

// A defect is what is wrong with an IPU after a reset.
type defect struct {
	message   string
	remedy    string // "" for the last resort
	transient bool   // an IPU that is still coming back looks like this
}

// verify waits until every IPU that the reset reached is healthy again. Otherwise it says what is wrong.
func (a *attempt) verify(t *Task, before State) (Result, error) {
	a.report(t.IPU, "verifying")
	settling, cancel := deadline.WithTimeout(context.Background(), min(settleTime, a.options.Timeout))
	defer cancel()
	for {
		// The last survey begins after the deadline, so that a slow SDK does not shorten the IPU's time.
		isLast := settling.Err() != nil
		after, err := a.host.SurveyDevices()
		found := &defect{message: fmt.Sprint(err), transient: true}
		if err == nil {
			found = findDefect(t, before, after)
		}
		if found == nil {
			t.Message = a.recordSuccess(after.IPUs[t.IPU.Address])
			return OK, nil
		}
		if isLast || !found.transient {
			t.Remedy = cmp.Or(found.remedy, t.IPU.LastResort)
			return Failed, errors.New("after the reset, " + found.message)
		}
		time.Sleep(settlePeriod)
	}
}

// recordSuccess returns a remark for the user, or "".
func (a *attempt) recordSuccess(ipu *IPU) string {
	if err := a.host.RecordSuccess(ipu); err != nil {
		return "its fatal PCIe errors still count, since the reset could not be recorded: " + oneLine(err)
	}
	if err := a.unattached[ipu.Address]; err != nil && !ipu.Address.Remote() {
		return "it could not be attached first: " + oneLine(err)
	}
	return ""
}

// findDefect looks at every IPU that the task reached. Another IPU that had failed already is not this reset's fault.
func findDefect(t *Task, before, after State) *defect {
	for _, address := range t.Reaches {
		was := before.IPUs[address]
		is := after.IPUs[address]
		isOwn := address == t.IPU.Address
		if !isOwn && was.Failure != "" {
			continue
		}
		found := cmp.Or(compareOnBus(was, is), compareInSDK(was, is, after.SDKError))
		switch {
		case found != nil && !isOwn:
			where := "on the same card"
			if t.Reset.WholePartition {
				where = "in the same partition"
			}
			found.message = fmt.Sprintf("%s %s is unhealthy: %s", is, where, found.message)
			return found
		case found != nil:
			return found
		case isOwn && t.Options.Parity && is.NeedsParityInit:
			return &defect{message: "its tile memory still has no parity"}
		}
	}
	return nil
}

// compareOnBus finds what the kernel or the IPU itself shows to be wrong. A link that was narrow before is no defect.
func compareOnBus(was, is *IPU) *defect {
	errorsBefore, counted := was.Total()
	errorsNow, _ := is.Total()
	switch {
	case is.NoAnswer != "":
		return &defect{message: is.NoAnswer, transient: true}
	case is.NoDriver:
		return &defect{message: is.Failure, remedy: is.Remedy, transient: !was.NoDriver}
	case is.Failure != "":
		return &defect{message: is.Failure}
	case !is.Suspended && (shrank(was.LinkWidth, is.LinkWidth) || shrank(was.LinkSpeed, is.LinkSpeed)):
		message := strings.TrimSpace("its link is down from " + driver.DescribeLink(was.LinkSpeed, was.LinkWidth))
		if now := driver.DescribeLink(is.LinkSpeed, is.LinkWidth); now != "" {
			message += " to " + now
		}
		return &defect{message: message, transient: true}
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

// compareInSDK requires that the SDK still lists an IPU that it knew, since only the SDK shows device errors.
func compareInSDK(was, is *IPU, sdkError string) *defect {
	switch {
	case is.InSDK:
		return nil
	case was.InSDK && sdkError != "":
		return &defect{"it cannot be checked, since " + sdkError, "run gc-info --health once the SDK answers", true}
	case was.InSDK:
		return &defect{message: "the SDK no longer lists it", transient: true}
	case was.MissedBySDK:
		return &defect{message: "the SDK still does not list it", transient: true}
	}
	return nil
}
