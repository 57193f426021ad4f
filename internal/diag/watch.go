package diag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	readPeriod = 100 * time.Millisecond
	sdkPause   = 500 * time.Millisecond
	// idleHertz is above the clock of an idle C600, and far below that of any card under load.
	idleHertz = 100e6
)

// The checks that come from watching.
const (
	temperatureCheck = "temperature"
	stableLinkCheck  = "link-stable"
	newErrorsCheck   = "new-errors"
)

// A watch is what has been seen of one IPU since its tests began. It is safe for concurrent use.
type watch struct {
	first *devicemgr.Device

	mu        sync.Mutex
	ended     bool // its reset has begun, which is no fault
	underLoad bool
	failures  map[string]Check // the first failure of each check
	peak      *float64         // of the die's temperature
	clocks    []float64        // under load, in order
}

func (w *watch) setUnderLoad(underLoad bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.underLoad = underLoad
}

func (w *watch) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
}

// observe returns an error if the IPU must not be loaded any further.
func (w *watch) observe(d devicemgr.Device) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return nil
	}
	d.Resetting = false // That is our own mark, and it would hide a lost card.
	d.Health, d.Findings = devicemgr.Diagnose(&d, time.Now())
	if d.DieCelsius != nil && (w.peak == nil || *d.DieCelsius > *w.peak) {
		w.peak = d.DieCelsius
	}
	if w.underLoad && d.ClockHertz != nil && *d.ClockHertz > idleHertz {
		w.clocks = append(w.clocks, *d.ClockHertz)
	}
	w.compareLinks(&d)
	w.compareErrors(&d)

	switch {
	case d.Has(devicemgr.Hot):
		w.fail(failedBy(temperatureCheck, findingsOf(&d, devicemgr.Hot)))
		return errors.New("it overheated")
	case d.Contact != devicemgr.Answering && d.Health == devicemgr.Failed:
		w.fail(failedBy(stableLinkCheck, d.Findings))
		return errors.New("it stopped answering")
	case d.Health == devicemgr.Failed:
		w.fail(failedBy(newErrorsCheck, d.Findings))
		return errors.New("it failed during the tests")
	}
	return nil
}

func (w *watch) fail(check Check) {
	if _, known := w.failures[check.Name]; !known {
		w.failures[check.Name] = check
	}
}

func (w *watch) compareLinks(d *devicemgr.Device) {
	now := driver.Link{
		LinkWidth: d.LinkWidth, LinkSpeed: d.LinkSpeed, BestLinkWidth: w.first.LinkWidth, BestLinkSpeed: w.first.LinkSpeed,
	}
	switch {
	case d.Suspended:
	case now.Degraded():
		message := fmt.Sprintf("its link dropped from %s to %s",
			driver.DescribeLink(w.first.LinkSpeed, w.first.LinkWidth), driver.DescribeLink(d.LinkSpeed, d.LinkWidth))
		w.fail(failed(stableLinkCheck, message, reseatRemedy(d.Address)))
	case len(d.SwitchLinks) > len(w.first.SwitchLinks), d.Degraded() && w.first.Suspended:
		w.fail(failedBy(stableLinkCheck, findingsOf(d, devicemgr.LinkDegraded)))
	}
}

func (w *watch) compareErrors(d *devicemgr.Device) {
	before, counted := w.first.Total()
	now, _ := d.Total()
	gained := fatalOnPath(d) - fatalOnPath(w.first)
	if counted {
		gained = max(gained, now-before)
	}
	if w.first.HostLinkCorrectable != nil {
		gained = max(gained, countOf(d.HostLinkCorrectable)-*w.first.HostLinkCorrectable)
	}
	if gained > 0 {
		message := fmt.Sprintf("its PCIe error counters rose during the tests, at first by %d", gained)
		w.fail(failed(newErrorsCheck, message, reseatRemedy(d.Address)))
	}
}

func fatalOnPath(d *devicemgr.Device) int {
	total := 0
	for _, port := range d.FatalOnPath {
		total += port.Count
	}
	return total
}

// checks may be called once nothing observes any more.
func (w *watch) checks() []Check {
	temperature := skipped(temperatureCheck, "it gave no temperature during the tests", "try a longer --duration")
	if w.peak != nil {
		temperature = passed(temperatureCheck, "its die reached %.1f C, and the limit is %g C", *w.peak, w.first.HeatLimit())
	}
	link := skipped(stableLinkCheck, "its link cannot be read", "")
	if text := driver.DescribeLink(w.first.LinkSpeed, w.first.LinkWidth); text != "" {
		link = passed(stableLinkCheck, "its link kept %s", text)
	}
	newErrors := skipped(newErrorsCheck, "neither the kernel nor the SDK counts its PCIe errors", "")
	if _, counted := w.first.Total(); counted || w.first.HostLinkCorrectable != nil {
		newErrors = passed(newErrorsCheck, "its error counters did not rise")
	}
	return []Check{
		cmp.Or(w.failures[temperatureCheck], temperature),
		cmp.Or(w.failures[stableLinkCheck], link),
		cmp.Or(w.failures[newErrorsCheck], newErrors),
	}
}

// sustainedClock is the highest clock in the second half of the load, when a card that throttles has begun to.
func (w *watch) sustainedClock() (hertz float64, measured bool) {
	if len(w.clocks) == 0 {
		return 0, false
	}
	return slices.Max(w.clocks[len(w.clocks)/2:]), true
}

// watching runs a test, and watches every IPU meanwhile. The SDK has a loop of its own, since it may take seconds.
func (r *fullRun) watching(ctx context.Context, test func()) {
	testing, stop := context.WithCancel(ctx)
	var loops sync.WaitGroup
	repeat := func(pause time.Duration, ask func(context.Context)) {
		for deadline.Sleep(testing, pause) {
			ask(ctx)
			r.observe()
		}
	}
	loops.Go(func() { repeat(readPeriod, r.host.Manager.Read) })
	loops.Go(func() { repeat(sdkPause, r.host.Manager.Inventory) })
	test()
	stop()
	loops.Wait()
}

// observe shows each watch what the manager knows now, and stops the tests of an IPU that is in trouble.
func (r *fullRun) observe() {
	view := r.host.Manager.Host()
	for _, s := range r.subjects {
		err := s.watch.observe(*view.Device(s.Device.ID))
		if err != nil {
			s.halt(err)
		}
	}
}
