package diag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	readPeriod = 100 * time.Millisecond
	sdkPause   = 500 * time.Millisecond
	// The pauses are shorter in a short load, so that it gets this many looks, but never shorter than minPause.
	leastLooks = 5
	minPause   = 20 * time.Millisecond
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

	mu       sync.Mutex
	ended    bool             // its reset has begun, which is no fault
	failures map[string]Check // the first failure of each check
	load     loadRecord
	last     *devicemgr.Device // as read after its last test and before its reset, or nil
}

func newWatch(first *devicemgr.Device) *watch {
	return &watch{first: first, failures: map[string]Check{}}
}

func (w *watch) beginLoad(now time.Time, duration time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.load = newLoadRecord(now, duration)
}

func (w *watch) endLoad(now time.Time, passed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.load.end(now, passed)
}

func (w *watch) addReadings(readings []devicemgr.TimedReading) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, reading := range readings {
		w.load.add(reading)
	}
}

func (w *watch) stayedIdle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.load.stayedIdle()
}

func (w *watch) neverSampled() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.load.neverSampled()
}

func (w *watch) setLast(d *devicemgr.Device) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.last = d
	}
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
	d.Drains = nil
	d.Health, d.Findings = devicemgr.Diagnose(&d, time.Now())
	w.compareLinks(&d)
	w.compareErrors(&d)

	switch {
	case d.Has(devicemgr.Hot):
		w.fail(failedBy(temperatureCheck, findingsOf(&d, devicemgr.Hot)))
		return errors.New("it overheated")
	case d.Contact != devicemgr.Answering && d.Health == devicemgr.Failed:
		w.fail(blaming(failedBy(stableLinkCheck, d.Findings)))
		return errors.New("it stopped answering")
	case d.Health == devicemgr.Failed:
		check := failedBy(newErrorsCheck, d.Findings)
		check.blamesCard = d.Has(devicemgr.DeviceError) // The others are an unloaded driver, and the SDK's list.
		w.fail(check)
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
		w.fail(blaming(failed(stableLinkCheck, message, reseatRemedy(d.Address)).onPod(restartMachine)))
	case len(d.SwitchLinks) > len(w.first.SwitchLinks), d.Degraded() && w.first.Suspended:
		w.fail(blaming(failedBy(stableLinkCheck, findingsOf(d, devicemgr.LinkDegraded))))
	}
}

func (w *watch) compareErrors(d *devicemgr.Device) {
	before, counted := w.first.Total()
	now, _ := d.Total()
	gained := fatalOnPath(d) - fatalOnPath(w.first)
	if counted {
		gained = max(gained, now-before)
	}
	if gained > 0 {
		message := fmt.Sprintf("its PCIe error counters rose during the tests, at first by %d", gained)
		w.fail(blaming(failed(newErrorsCheck, message, reseatRemedy(d.Address))))
	}
}

func fatalOnPath(d *devicemgr.Device) int {
	total := 0
	for _, port := range d.FatalOnPath {
		total += port.Count
	}
	return total
}

// checks may be called once nothing observes any more. A fault counts whenever it was seen, but a pass needs evidence.
func (w *watch) checks(loadTestPassed bool) []Check {
	return []Check{
		cmp.Or(w.failures[temperatureCheck], w.judgeTemperature()),
		cmp.Or(w.failures[stableLinkCheck], w.judgeLink()),
		cmp.Or(w.failures[newErrorsCheck], w.judgeErrors(loadTestPassed)),
	}
}

const (
	noFullLoad   = "it was not kept at full power for the whole of --duration"
	unreadRemedy = "check that the SDK's gc-inventory answers under load, and try a longer --duration"
)

func (w *watch) judgeTemperature() Check {
	switch {
	case !w.load.passed:
		return skipped(temperatureCheck, noFullLoad, "")
	case w.load.peakCelsius == nil:
		return skipped(temperatureCheck, "it gave no temperature under load", unreadRemedy)
	case !w.load.lateCelsius:
		return skipped(temperatureCheck, "it gave no temperature towards the end of the load", unreadRemedy)
	}
	peak := *w.load.peakCelsius
	return passed(temperatureCheck, "its die reached %.1f C, and the limit is %g C", peak, w.first.HeatLimit())
}

func (w *watch) judgeLink() Check {
	late := w.load.lateLink
	switch {
	case w.first.LinkSpeed == nil || w.first.LinkWidth == nil:
		return skipped(stableLinkCheck, "its link's speed or width cannot be read", "")
	case !w.load.passed:
		return skipped(stableLinkCheck, noFullLoad, "")
	case late.LinkSpeed == nil || late.LinkWidth == nil:
		return skipped(stableLinkCheck, "its link was not read towards the end of the load", unreadRemedy)
	}
	return passed(stableLinkCheck, "its link kept %s", driver.DescribeLink(late.LinkSpeed, late.LinkWidth))
}

// judgeErrors goes by the look after the tests, since counters and the IPU's error state last until a reset.
func (w *watch) judgeErrors(loadTestPassed bool) Check {
	isRemote := w.first.Address.Remote()
	switch {
	case !isRemote && !hasCounters(w.first):
		return skipped(newErrorsCheck, uncounted, "")
	case !loadTestPassed:
		return skipped(newErrorsCheck, errUnproven.Error(), "")
	case isRemote:
		return w.judgeErrorState()
	case w.last == nil || !keptCounting(w.first, w.last):
		return skipped(newErrorsCheck, "its error counters were not read after the tests", "")
	case w.first.InSDK && !w.last.InSDK, !w.first.FaultUnread && w.last.FaultUnread:
		return skipped(newErrorsCheck, "its error counters did not rise, but the SDK gave no error state after the tests",
			"run the SDK's gc-inventory by hand to see why")
	}
	return passed(newErrorsCheck, "its error counters did not rise")
}

// judgeErrorState is for an IPU of an IPU-POD, which has no counters whose meaning is known.
func (w *watch) judgeErrorState() Check {
	if w.last == nil || w.last.Contact != devicemgr.Answering || w.last.FaultUnread {
		return skipped(newErrorsCheck, "it gave no error state after the tests", "run the SDK's gc-inventory by hand to see why")
	}
	return passed(newErrorsCheck, "it reports no error after the tests")
}

func hasCounters(d *devicemgr.Device) bool {
	_, counted := d.Total()
	return counted
}

// keptCounting reports whether each counter that was read before is still there, and has not started afresh.
func keptCounting(before, after *devicemgr.Device) bool {
	kept := func(was, is *int) bool { return was == nil || is != nil && *is >= *was }
	return kept(before.Correctable, after.Correctable) && kept(before.NonFatal, after.NonFatal) &&
		kept(before.Fatal, after.Fatal)
}

// watching runs a test, and watches every IPU meanwhile. The SDK has a loop of its own, since it may take seconds.
func (r *fullRun) watching(ctx context.Context, test func()) {
	testing, stop := context.WithCancel(ctx)
	var loops sync.WaitGroup
	repeat := func(pause time.Duration, ask func(context.Context)) {
		pause = min(pause, max(r.Duration/leastLooks, minPause))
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
	// The readings are taken first, so that any fault which they show is in the view too.
	for _, s := range r.subjects {
		s.watch.addReadings(r.host.Manager.LastReadings(s.Device.Address))
	}
	view := r.host.Manager.Host()
	for _, s := range r.subjects {
		err := s.watch.observe(*view.Device(s.Device.ID))
		if err != nil {
			s.halt(err)
		}
	}
}

// lookAfterTests asks every source afresh about IPUs whose tests are over, since a test may end between two looks.
// If the context has ended, their reset is more urgent.
func (r *fullRun) lookAfterTests(ctx context.Context, subjects ...*subject) {
	if ctx.Err() != nil {
		return
	}
	r.host.Manager.Inventory(ctx)
	r.host.Manager.Read(ctx)
	if ctx.Err() != nil {
		return
	}
	view := r.host.Manager.Host()
	r.observe()
	for _, s := range subjects {
		s.watch.setLast(view.Device(s.Device.ID))
	}
}
