package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/care/repair"
	"example.com/gctools/internal/host"
	"example.com/gctools/test/hosttree"
)

// A cure is what ends a card's device error. A power cut ends them all.
type cure string

const (
	waiting   cure = "waiting"
	resetting cure = "a reset"
	powerCut  cure = "a power cut"
)

// A scheduler answers a repair from the truth. A job keeps its IPUs between its steps, when it holds none.
type scheduler struct{ *life }

func (s scheduler) CheckNotGiven(_ context.Context, d *devicemgr.Device) error {
	if s.isGiven(s.ipuAt(d.Address)) {
		return fmt.Errorf("%w: a job has been given it", driver.ErrBusy)
	}
	return nil
}

func (s scheduler) CheckWithdrawn(_ context.Context, d *devicemgr.Device) error {
	if seen := deviceAt(s.offered(), d.Address); !seen.Has(devicemgr.Drained) {
		s.t.Errorf("%v: %s is being repaired, and other commands do not see a drain", time.Now().UTC(), d)
	}
	return nil
}

func (l *life) ipuAt(address driver.Address) *hosttree.IPU {
	return l.tree.IPUs[slices.IndexFunc(l.tree.IPUs, func(ipu *hosttree.IPU) bool { return ipu.Address == address })]
}

func (l *life) isGiven(ipu *hosttree.IPU) bool {
	return slices.ContainsFunc(l.jobs, func(j *job) bool { return !j.over && slices.Contains(j.ipus, ipu) })
}

// repair is a run of the timer.
func (l *life) repair() {
	h := l.openHost(host.Options{SDKBin: l.tree.SDK.Dir})
	defer h.Close()
	options := repair.Options{Schedulers: []repair.Scheduler{scheduler{l}}}
	options.Timeout = time.Minute
	var announced int
	options.OnStep = func(step string) {
		for _, ipu := range l.tree.IPUs {
			if strings.HasSuffix(step, "resetting") && strings.Contains(step, string(ipu.Address)) {
				announced++
				l.resetForRepair(ipu)
			}
		}
	}
	before := l.resetsBySDK()
	report, err := repair.Run(l.t.Context(), h, options)
	l.check(err)
	if made := l.resetsBySDK() - before; made != announced {
		l.t.Errorf("%v: the repair announced %d resets, and made %d", time.Now().UTC(), announced, made)
	}
	for _, result := range report.IPUs {
		l.noteRepair(result)
	}
	l.checkNoneIsOverlooked()
	l.compareDrains()
}

func (l *life) resetsBySDK() int {
	return strings.Count(strings.Join(l.tree.SDK.Calls(), "\n"), "gc-reset")
}

// resetForRepair plays the card, and checks that the reset is allowed.
func (l *life) resetForRepair(ipu *hosttree.IPU) {
	c := l.cards[ipu.ID]
	spent := l.wrongClock == nil && len(c.vainRepairsToday()) >= cardlog.DefaultPolicy.RepairsPerDay
	if l.isGiven(ipu) || c.outOfService || spent || c.cure == "" && !c.heldForRepair {
		l.t.Errorf("%v: a repair resets IPU %d; in truth it is %+v", time.Now().UTC(), ipu.ID, c)
	}
	if c.cure == resetting {
		l.mend(c)
	}
}

func (c *card) vainRepairsToday() []time.Time {
	return slices.DeleteFunc(slices.Clone(c.vainRepairs), func(at time.Time) bool { return time.Since(at) > day })
}

func (l *life) noteRepair(result *repair.IPU) {
	c := l.cards[l.ipuAt(result.Address).ID]
	l.note("the repair of %s: %s, %s", c.serial, result.Result, result.Message)
	if result.Result != repair.Repaired && result.Result != repair.Failed {
		return
	}
	c.heldForRepair = c.cure != ""
	if c.heldForRepair {
		c.vainRepairs = append(c.vainRepairs, time.Now())
	}
	if c.heldForRepair != (result.Result == repair.Failed) {
		l.t.Errorf("%v: the result is %s; in truth the card is %+v", time.Now().UTC(), result.Result, c)
	}
}

// checkNoneIsOverlooked expects an idle card that a reset cures to be well after a repair, unless it needs a person.
func (l *life) checkNoneIsOverlooked() {
	if l.sdkTrouble != nil || l.noDriver {
		return
	}
	for id, c := range l.cards {
		if c.cure == resetting && !l.isGiven(l.tree.IPUs[id]) && !l.removed[id] && !l.mayNeedPerson(c) {
			l.t.Errorf("%v: a repair has overlooked %+v", time.Now().UTC(), c)
		}
	}
}
