package diag

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
)

// FullOptions say how the full level runs.
type FullOptions struct {
	// ReserveRequest must name the report's IPUs. Its Timeout limits each step.
	devicemgr.ReserveRequest
	// Duration is how long the IPUs are kept at full power.
	Duration time.Duration
	// OnStep is told when a step begins. No two calls overlap. It must not block, since a reset may be next.
	OnStep func(step string)
}

// A fullRun is one run of the full level.
type fullRun struct {
	FullOptions
	host     *host.Host
	view     *devicemgr.Host // as it was when the IPUs were reserved
	subjects []*subject
}

// A subject is an IPU under test. Apart from its watch and halt, one goroutine uses it at a time.
type subject struct {
	*devicemgr.ReservedIPU
	result *Device
	watch  *watch

	// ctx ends when the IPU must not be loaded any further, and its cause says why.
	ctx  context.Context
	halt context.CancelCauseFunc

	partner *subject // the other end of its traffic test, or nil
	sdkID   int      // as of the last hand-over
	speeds  map[measure]speed
	loaded  bool  // a test may have left something on it
	proven  bool  // a load test has passed
	notRun  error // why the last test that could not start did not
	reset   *Check
}

// ErrInterrupted is why the level did not finish, if the context ended.
var ErrInterrupted = errors.New("interrupted")

// Full tests the report's IPUs that are idle, drained or not, and adds to the report and to the cards' record. When
// the context ends, it stops the tests, and still resets what they loaded.
// An error means that the request as a whole is wrong.
func Full(ctx context.Context, h *host.Host, report *Report, options FullOptions) error {
	report.Level = LevelFull
	r := &fullRun{FullOptions: options, host: h}
	err := r.run(ctx, report)
	for _, d := range report.Devices {
		d.conclude()
	}
	return err
}

// CheckLoadTests says why the full level cannot run on this host at all.
func CheckLoadTests(h *host.Host) error {
	_, err := (&fullRun{host: h}).chooseTests()
	return err
}

func (r *fullRun) run(ctx context.Context, report *Report) error {
	test, err := r.chooseTests()
	if err != nil {
		for _, d := range report.Devices {
			skipLevel(d, err)
		}
		return nil
	}
	r.OnStep("checking which IPUs are idle")
	reservation, err := r.host.Manager.Reserve(ctx, r.ReserveRequest)
	if err != nil {
		return err
	}
	defer reservation.Release()
	r.view = &reservation.Host
	r.chooseSubjects(ctx, report, reservation)
	if len(r.subjects) == 0 {
		return nil
	}

	test(ctx)
	r.lookAfterTests(ctx, r.subjects...)
	r.OnStep("resetting what was loaded")
	inParallel(r.subjects, (*subject).resetIfLoaded)
	r.conclude()
	r.record(ctx) // The IPUs are still reserved, so no job gets one that is about to be drained.
	return nil
}

// chooseTests returns the tests that this host can run, or why there are none.
func (r *fullRun) chooseTests() (func(context.Context), error) {
	switch {
	case r.host.RunsPrograms:
		return r.testTiles, nil
	case r.host.Captured:
		return nil, fmt.Errorf("%w: a capture is only data", driver.ErrUnsupported)
	case r.host.SDK == nil:
		return nil, fmt.Errorf("%w: there is no SDK, whose test tools this level needs", driver.ErrUnsupported)
	case !r.hasAnyTool():
		return nil, fmt.Errorf("%w: %s has none of the vendor's test tools", driver.ErrUnsupported, r.host.SDK.Dir)
	}
	return r.runVendorTools, nil
}

func (r *fullRun) chooseSubjects(ctx context.Context, report *Report, reservation *devicemgr.Reservation) {
	reserved := map[driver.Address]*devicemgr.ReservedIPU{}
	for _, ipu := range reservation.IPUs {
		reserved[ipu.Device.Address] = ipu
	}
	for _, d := range report.Devices {
		ipu := reserved[d.Address]
		err := checkFit(ipu)
		if err != nil {
			skipLevel(d, err)
			continue
		}
		d.NotRun = nil
		s := &subject{ReservedIPU: ipu, result: d, watch: newWatch(ipu.Device), speeds: map[measure]speed{}}
		s.ctx, s.halt = context.WithCancelCause(ctx)
		r.subjects = append(r.subjects, s)
	}
}

// checkFit says why an IPU must not be loaded.
func checkFit(ipu *devicemgr.ReservedIPU) error {
	if ipu == nil {
		return fmt.Errorf("%w: it is no longer among the chosen IPUs", driver.ErrLost)
	}
	d := ipu.Device.WithoutDrains()
	if ipu.Err == nil && (d.Health == devicemgr.Failed || d.Has(devicemgr.Hot) || d.Has(devicemgr.NeedsParityInit)) {
		return errUnfit
	}
	return ipu.Err
}

var (
	errUnfit    = errors.New("an IPU that has failed, is hot or has no parity is not loaded")
	errUnproven = errors.New("no load test passed")
)

// skipLevel records why the full level does not run on an IPU.
func skipLevel(d *Device, err error) {
	d.NotRun = err
	d.add(skipped(string(LevelFull), err.Error(), remedyFor(err)))
}

// remedyFor says how a test that could not start may be made to.
func remedyFor(err error) string {
	switch {
	case errors.Is(err, errUnfit):
		return "follow the remedy of gc-info --health, and run gc-diag --level full again"
	case errors.Is(err, errUnproven):
		return "follow the remedies of the load tests above, and run gc-diag --level full again"
	case errors.Is(err, driver.ErrBusy):
		return "run gc-diag --level full again when the IPU is idle, and as root if its use is not known"
	case errors.Is(err, driver.ErrUnsupported):
		return "name the bin folder of a complete SDK with --sdk-bin"
	}
	return ""
}

func inParallel(subjects []*subject, do func(*subject)) {
	var running sync.WaitGroup
	for _, s := range subjects {
		running.Go(func() { do(s) })
	}
	running.Wait()
}

// halted says why the IPU is no longer tested, or returns nil.
func (s *subject) halted() error {
	cause := context.Cause(s.ctx)
	if errors.Is(cause, context.Canceled) {
		return ErrInterrupted
	}
	return cause
}

// addLoadTest adds the check of a test that runs a program on the IPU. The training of its links is not one.
func (s *subject) addLoadTest(check Check) {
	s.result.add(check)
	s.proven = s.proven || check.Result == Pass
}

// resetIfLoaded resets the IPU once.
func (s *subject) resetIfLoaded() {
	if !s.loaded || s.reset != nil {
		return
	}
	const name = "reset"
	s.watch.end()
	outcome := s.Reset()
	switch {
	case outcome.Result == resetlog.OK:
		s.reset = new(passed(name, "it was reset, and came back"))
	case errors.Is(outcome.Err, driver.ErrBusy):
		s.halt(outcome.Err)
		s.reset = new(skipped(name, outcome.Message, resetRemedy(s.Device.Address)))
	case outcome.Remedy != "":
		s.reset = new(failed(name, outcome.Message, outcome.Remedy))
	default:
		s.reset = new(failed(name, outcome.Message, resetRemedy(s.Device.Address)))
	}
}

func resetRemedy(address driver.Address) string {
	return fmt.Sprintf("it may still be at full power, so run gc-reset -d %s as soon as you can", address)
}

// conclude adds the checks that need every IPU's tests to be over.
func (r *fullRun) conclude() {
	r.collectClocks()
	for _, s := range r.subjects {
		if s.wasTested() {
			s.result.add(s.watch.checks(s.proven)...)
		}
		if s.loaded {
			s.result.add(
				r.checkSpeed("clock", s, clockRate),
				r.checkSpeed("speed", s, loadRate, hostTraffic, hostEnd, ipuTraffic, syncRate),
				*s.reset,
			)
		}
		switch {
		case s.halted() != nil:
			s.result.NotRun = s.halted()
		case !s.loaded && s.notRun != nil:
			skipLevel(s.result, s.notRun)
		case !s.proven:
			skipLevel(s.result, errUnproven)
		}
		s.result.conclude()
	}
}

func (s *subject) wasTested() bool { return s.loaded || len(s.watch.failures) > 0 }

// collectClocks adds each IPU's clock at the end of the load to its speeds. An idle clock may only mean that the tool
// is slow to start, so it counts only if another IPU was under load well before.
func (r *fullRun) collectClocks() {
	startedInTime := slices.ContainsFunc(r.subjects, func(s *subject) bool { return s.watch.load.busyEarly })
	for _, s := range r.subjects {
		load := &s.watch.load
		isMeasured := load.passed && load.lateHertz > idleHertz
		isStuck := load.stayedIdle() && startedInTime
		if s.halted() == nil && (isMeasured || isStuck) {
			s.speeds[clockRate] = speed{value: load.lateHertz / 1e6}
		}
	}
}

// underLoad runs the test that takes Duration on all of the IPUs at once. One whose test ends early is reset at once,
// because it may be hot and still at full power.
func (r *fullRun) underLoad(ctx context.Context, name string, subjects []*subject, test func(*subject) Check) {
	if len(subjects) == 0 {
		return
	}
	r.OnStep(fmt.Sprintf("%s: %s, for %v", name, describe(subjects), r.Duration))
	r.watching(ctx, func() {
		inParallel(subjects, func(s *subject) {
			s.watch.beginLoad(time.Now(), r.Duration)
			check := test(s)
			s.watch.endLoad(time.Now(), check.Result == Pass)
			s.addLoadTest(check)
			if check.Result != Pass {
				r.lookAfterTests(s.ctx, s)
				r.resetEarly(s, check)
			}
		})
	})
}

// resetEarly resets an IPU while others are still under load. In a partition that is not reconfigurable it must wait for
// them, so they are stopped if it is in trouble.
func (r *fullRun) resetEarly(s *subject, check Check) {
	if !s.Device.InFixedPartition() {
		s.resetIfLoaded()
		return
	}
	if check.Result != Fail && s.halted() == nil {
		return
	}
	for _, other := range r.subjects {
		if other != s {
			other.halt(fmt.Errorf("%s must be reset, and the partition is not reconfigurable", s.Device))
		}
	}
}

// describe names IPUs, as in "IPU 0-3".
func describe(subjects []*subject) string {
	var ids []int
	for _, s := range subjects {
		ids = append(ids, s.Device.ID)
	}
	return "IPU " + devicemgr.FormatIDs(ids)
}
