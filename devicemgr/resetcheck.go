package devicemgr

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/gctools/driver"
)

// An obstacle is why one device keeps its batch from being reset.
type obstacle struct {
	device *Device
	err    error
}

type obstacles []obstacle

// mayPass reports whether there are obstacles, and waiting could clear them all.
func (o obstacles) mayPass() bool {
	return len(o) > 0 && !slices.ContainsFunc(o, func(one obstacle) bool { return !errors.Is(one.err, driver.ErrBusy) })
}

// inTheWayOf returns a device's own obstacle, or else that of another device of its batch.
func (o obstacles) inTheWayOf(d *Device) error {
	if i := slices.IndexFunc(o, func(one obstacle) bool { return one.device.Address == d.Address }); i >= 0 {
		return o[i].err
	}
	hint := ""
	if d.matesUnknown() && o[0].device.matesUnknown() {
		hint = "; which IPUs share a card is not known, unless the SDK or GCDA_CONFIG_FILE tells"
	}
	return fmt.Errorf("its group or card includes %s, which is %w%s", o[0].device, o[0].err, hint)
}

var errOtherReset = fmt.Errorf("%w: another gc-reset has it", driver.ErrBusy)

// check returns what keeps the batch from being reset, and notes the holders in its results. With kill, holders
// that can be signalled are no obstacle.
func (b *batch) check(v *view, kill bool) (found obstacles) {
	for _, t := range b.tasks {
		t.result.Holders = holdersOf(v, t.reaches)
	}
	var victims []driver.Holder
	if kill {
		victims = b.victims(v)
	}
	for _, address := range b.reaches {
		d := v.byAddress[address]
		t := b.task(address)
		var err error
		switch {
		case t != nil && t.unfit != nil:
			err = t.unfit
		case d.Resetting && b.held == nil:
			err = errOtherReset
		case d.Contact == Absent && t != nil:
			err = absentError(d)
		case d.Contact != Absent:
			err = b.checkUse(d, victims)
		}
		if err != nil {
			found = append(found, obstacle{d, err})
		}
	}
	return found
}

func (b *batch) checkUse(d *Device, victims []driver.Holder) error {
	switch {
	case d.Use == driver.Idle:
		return nil
	case d.Use != driver.Busy && (b.plan.request.Force || b.evicted[d.Address]):
		return nil
	case d.Use != driver.Busy:
		return doubt{d.Reason}
	}
	busy := fmt.Errorf("%w: %s", driver.ErrBusy, d.Who())
	spared := func(h driver.Holder) bool { return !slices.ContainsFunc(victims, h.Same) }
	if len(d.Holders) == 0 || slices.ContainsFunc(d.Holders, spared) {
		return busy
	}
	for _, holder := range d.Holders {
		if holder.Foreign {
			return fmt.Errorf("%w, which --kill leaves alone, since it is no process of this host", busy)
		}
		if holder.PID == os.Getpid() {
			return fmt.Errorf("%w, of which this very process is one", busy)
		}
		if err := b.plan.manager.backend.Signal(holder, 0); err != nil {
			return cannotKill(holder, err)
		}
	}
	return nil
}

// checkEvidence is for a device that is not attached, so that only the search for holders can show it to be free.
func (b *batch) checkEvidence(d *Device) error {
	switch {
	case b.plan.request.Force:
		return nil
	case d.Use != driver.Idle:
		return doubt{d.Reason}
	case d.Unconfirmed != "":
		return doubt{"it could not be attached, and " + d.Unconfirmed}
	}
	return nil
}

// A doubt counts as busy, since the device may be.
type doubt struct{ reason string }

func (d doubt) Error() string {
	return fmt.Sprintf("not known to be idle: %s; if you are sure that it is, add --force", d.reason)
}

func (doubt) Unwrap() error { return driver.ErrBusy }

// victims are the holders of the devices that were named. Those of a card's other IPU were not asked for.
func (b *batch) victims(v *view) []driver.Holder {
	named := make([]driver.Address, len(b.tasks))
	for i, t := range b.tasks {
		named[i] = t.device.Address
	}
	return holdersOf(v, named)
}

func holdersOf(v *view, addresses []driver.Address) []driver.Holder {
	holders := []driver.Holder{}
	for _, address := range addresses {
		for _, holder := range v.byAddress[address].Holders {
			if !slices.ContainsFunc(holders, holder.Same) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}
