package diag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/pcie/sdk"
)

// A vendorTest is a check that one of the SDK's tools makes.
type vendorTest struct {
	name, tool        string
	remedy, podRemedy string
}

// restartMachine is the remedy for an IPU of an IPU-POD that is itself to blame.
const restartMachine = "once no job is on the machine MACHINE, restart it; if the IPU fails again, have it repaired"

var (
	linksTest = vendorTest{
		name: "ipu-links", tool: sdk.LinksTool,
		remedy: "with the host off, reseat the IPU-Link cables; if the same link fails again, replace its cable",
	}
	hostTrafficTest = vendorTest{
		name: "host-traffic", tool: sdk.HostTrafficTool,
		remedy:    "with the host off, reseat the card; if it fails in another slot too, replace it",
		podRemedy: "check the RDMA network between this host and the machine MACHINE, and try from another host",
	}
	ipuTrafficTest = vendorTest{
		name: "ipu-traffic", tool: sdk.IPUTrafficTool,
		remedy: "with the host off, check the IPU-Link cables between the two IPUs",
		podRemedy: "once no job is in the partition, retrain its links with vipu reset partition PARTITION; " +
			"if it fails again, check the IPU-Link cables of the machine MACHINE",
	}
	syncTest = vendorTest{
		name: "sync", tool: sdk.SyncTool,
		remedy:    "look in dmesg and power-cycle the host; if it fails again, replace the card",
		podRemedy: restartMachine,
	}
	powerTest = vendorTest{
		name: "power", tool: sdk.PowerTool,
		remedy:    "check the card's power cables and airflow; if it fails again, replace the card",
		podRemedy: "check the power supplies and the airflow of the machine MACHINE; if it fails again, have it repaired",
	}
)

// failure blames the card only for what the tool reports. A tool may exit with an error because of how we called it.
func (t vendorTest) failure(result sdk.TestResult) Check {
	check := failed(t.name, result.Failure, t.remedy).onPod(t.podRemedy)
	check.blamesCard = result.Reported
	return check
}

func (r *fullRun) hasAnyTool() bool {
	tests := []vendorTest{linksTest, hostTrafficTest, ipuTrafficTest, syncTest, powerTest}
	return slices.ContainsFunc(tests, func(t vendorTest) bool { return r.host.SDK.CheckTool(t.tool) == nil })
}

// runVendorTools runs one timed test at a time, since cards share PCIe switches and would slow each other.
func (r *fullRun) runVendorTools(ctx context.Context) {
	r.testLinks(ctx)
	for _, s := range r.subjects {
		r.testHostTraffic(ctx, s)
	}
	r.pairSubjects()
	for _, s := range r.subjects {
		r.testIPUTraffic(ctx, s)
	}
	for _, s := range r.subjects {
		r.testSync(ctx, s)
	}
	r.testPower(ctx)
}

// handOver makes an IPU ready for a tool, or says why it cannot have it.
func (r *fullRun) handOver(t vendorTest, s *subject) error {
	err := cmp.Or(r.host.SDK.CheckTool(t.tool), s.halted())
	if err != nil {
		return err
	}
	s.sdkID, err = s.HandOver(s.ctx)
	r.observe() // That survey may show what the last test did.
	if errors.Is(err, driver.ErrBusy) {
		s.halt(err)
	}
	return cmp.Or(s.halted(), err)
}

// runTool runs a tool that ends by itself. It returns the check for all of its IPUs, and what the tool said.
func (r *fullRun) runTool(
	ctx context.Context, t vendorTest, subjects []*subject, tool func(context.Context) (sdk.TestResult, error),
) (Check, sdk.TestResult) {
	err := r.handOverAll(t, subjects)
	if err != nil {
		return skipped(t.name, err.Error(), remedyFor(err)), sdk.TestResult{}
	}
	r.OnStep(t.name + ": " + describe(subjects))
	limited, cancel := deadline.WithTimeout(ctx, r.Timeout)
	defer cancel()
	for _, s := range subjects {
		stop := context.AfterFunc(s.ctx, cancel)
		defer stop()
	}
	var result sdk.TestResult
	r.watching(ctx, func() { result, err = tool(limited) })
	for _, s := range subjects {
		s.noteStart(err)
	}

	switch {
	case err != nil:
		return skipped(t.name, err.Error(), remedyFor(err)), result
	case result.Stopped && errors.Is(limited.Err(), context.DeadlineExceeded):
		for _, s := range subjects {
			s.halt(fmt.Errorf("%s hung on it", t.tool))
		}
		check := r.timedOut(t.name, t.tool)
		if result.Failure != "" {
			check.Message += "; " + result.Failure
		}
		return check, result
	case result.Failure != "":
		return t.failure(result), result
	case result.Stopped:
		return skipped(t.name, fmt.Sprintf("%s was stopped: %v", t.tool, firstHalt(subjects)), ""), result
	case !result.Passed:
		return skipped(t.name, t.tool+" exited with 0, but its output cannot be interpreted",
			"run it by hand, and judge its output yourself"), result
	}
	return passed(t.name, "%s passed", t.tool), result
}

// noteStart records that a tool has run on the IPU, or why it could not be started.
func (s *subject) noteStart(err error) {
	if err != nil {
		s.notRun = err
		return
	}
	s.loaded = true
}

func (r *fullRun) timedOut(name, what string) Check {
	const ifSlow = "if it is only slow, give a longer --timeout; otherwise "
	message := fmt.Sprintf("%s did not end within %v", what, r.Timeout)
	check := failed(name, message, ifSlow+"look in dmesg, and power-cycle the host")
	return check.onPod(ifSlow + "check the machine MACHINE and the network to it")
}

// handOverAll says why a tool that needs all of the IPUs cannot run.
func (r *fullRun) handOverAll(t vendorTest, subjects []*subject) error {
	inParallel(subjects, func(s *subject) { s.notRun = r.handOver(t, s) })
	for _, s := range subjects {
		if s.notRun != nil && len(subjects) > 1 && s.halted() != nil {
			return fmt.Errorf("%s: %w", s.Device, s.notRun)
		}
		if s.notRun != nil {
			return s.notRun
		}
	}
	return nil
}

func firstHalt(subjects []*subject) error {
	for _, s := range subjects {
		if err := s.halted(); err != nil {
			return err
		}
	}
	return ErrInterrupted
}

// testLinks retrains every link, so it needs every IPU that those could reach.
func (r *fullRun) testLinks(ctx context.Context) {
	var check Check
	var result sdk.TestResult
	switch {
	case slices.ContainsFunc(r.subjects, func(s *subject) bool { return s.Device.Address.Remote() }):
		check = skipped(linksTest.name, "gc-links retrains every link, and other hosts may be using this IPU-POD", "")
	case len(r.subjects) < len(r.view.Devices):
		check = skipped(linksTest.name, "gc-links retrains every link, so every IPU of the host must be under test",
			"run gc-diag without -d while all IPUs are idle and healthy")
	default:
		check, result = r.runTool(ctx, linksTest, r.subjects, r.host.SDK.TestLinks)
	}
	blamed := r.endsOf(result.FailedLinks)
	for _, s := range r.subjects {
		switch {
		case blamed == nil || blamed[s]:
			s.result.add(check)
		case slices.ContainsFunc(result.TrainedEnds, s.isNamed):
			s.result.add(passed(linksTest.name, "gc-links reports a failure only for other IPUs"))
		default:
			s.result.add(skipped(linksTest.name, "gc-links reports a failure for other IPUs, and no link of this one",
				"mend the failed links, and run gc-diag --level full again"))
		}
	}
}

// isNamed reports whether gc-links means this IPU by the name, which may be an address or the SDK's id.
func (s *subject) isNamed(name string) bool {
	address, isAddress := driver.ParseAddress(name)
	return isAddress && s.Device.Address == address || strconv.Itoa(s.sdkID) == name
}

// endsOf returns the IPUs at the ends of the links. It returns nil unless every end is known.
func (r *fullRun) endsOf(links []sdk.FailedLink) map[*subject]bool {
	if links == nil {
		return nil
	}
	ends := map[*subject]bool{}
	for _, link := range links {
		for _, name := range []string{link.From, link.To} {
			i := slices.IndexFunc(r.subjects, func(s *subject) bool { return s.isNamed(name) })
			if i < 0 {
				return nil
			}
			ends[r.subjects[i]] = true
		}
	}
	return ends
}

// addTimed adds the check of a load test, and keeps its figures for the comparison if it passed.
func (s *subject) addTimed(check Check, figures map[measure]float64) {
	s.addLoadTest(check)
	for m, value := range figures {
		if check.Result == Pass && value > 0 {
			s.speeds[m] = speed{value: value}
		}
	}
}

func (r *fullRun) testHostTraffic(ctx context.Context, s *subject) {
	check, result := r.runTool(ctx, hostTrafficTest, []*subject{s}, func(ctx context.Context) (sdk.TestResult, error) {
		return r.host.SDK.TestHostTraffic(ctx, s.sdkID)
	})
	s.addTimed(check, map[measure]float64{hostTraffic: result.Figure, hostEnd: result.HostFigure})
}

func (r *fullRun) testSync(ctx context.Context, s *subject) {
	check, result := r.runTool(ctx, syncTest, []*subject{s}, func(ctx context.Context) (sdk.TestResult, error) {
		return r.host.SDK.TestSync(ctx, s.sdkID)
	})
	var perSecond float64
	if result.Figure > 0 {
		perSecond = 1e6 / result.Figure
	}
	s.addTimed(check, map[measure]float64{syncRate: perSecond})
}

// pairSubjects joins the IPUs that are known to have links: the vendor's groups of two, or else those of one card.
func (r *fullRun) pairSubjects() {
	groupOf := map[int]int{}
	for _, group := range r.view.Groups {
		if len(group.Members) == 2 {
			groupOf[group.Members[0]] = group.ID
			groupOf[group.Members[1]] = group.ID
		}
	}
	waiting := map[string]*subject{}
	for _, s := range r.subjects {
		pair := "card " + s.Device.Card
		if id, ok := groupOf[s.Device.ID]; ok {
			pair = "group " + strconv.Itoa(id)
		}
		s.partner = waiting[pair]
		waiting[pair] = s
		if s.partner != nil {
			s.partner.partner = s
			delete(waiting, pair)
		}
	}
}

// testIPUTraffic tests a pair when it is called for the IPU with the lower id.
func (r *fullRun) testIPUTraffic(ctx context.Context, s *subject) {
	if s.partner == nil {
		s.result.add(skipped(ipuTrafficTest.name, "no IPU that it is known to have links to is under test",
			"test both IPUs of a pair at once; gc-info --topology lists them"))
		return
	}
	if s.partner.Device.ID < s.Device.ID {
		return
	}
	pair := []*subject{s, s.partner}
	check, result := r.runTool(ctx, ipuTrafficTest, pair, func(ctx context.Context) (sdk.TestResult, error) {
		return r.host.SDK.TestIPUTraffic(ctx, s.sdkID, s.partner.sdkID)
	})
	check.Message = describe(pair) + ": " + check.Message
	for _, one := range pair {
		one.addTimed(check, map[measure]float64{ipuTraffic: result.Figure})
	}
}

// testPower loads all IPUs at once, as a large job does, which tests the host's cooling and power supply too.
func (r *fullRun) testPower(ctx context.Context) {
	inParallel(r.subjects, func(s *subject) { s.notRun = r.handOver(powerTest, s) })
	var ready []*subject
	for _, s := range r.subjects {
		if s.notRun != nil {
			s.result.add(skipped(powerTest.name, s.notRun.Error(), remedyFor(s.notRun)))
		} else {
			ready = append(ready, s)
		}
	}
	r.underLoad(ctx, powerTest.name, ready, r.runPowerTool)
}

func (r *fullRun) runPowerTool(s *subject) Check {
	t := powerTest
	limited, cancel := context.WithTimeout(s.ctx, r.Duration)
	defer cancel()
	result, err := r.host.SDK.TestPower(limited, s.sdkID)
	s.noteStart(err)
	switch {
	case err != nil:
		return skipped(t.name, err.Error(), remedyFor(err))
	case result.Failure != "":
		return t.failure(result)
	case s.halted() != nil:
		return skipped(t.name, fmt.Sprintf("%s was stopped: %v", t.tool, s.halted()), "")
	case !result.Stopped:
		return skipped(t.name, fmt.Sprintf("%s exited with 0 before %v were over", t.tool, r.Duration),
			"run it by hand to see why, and gc-reset afterwards")
	case s.watch.neverSampled():
		return skipped(t.name, fmt.Sprintf("%s ran for %v, but the IPU gave no reading at all", t.tool, r.Duration),
			"run it by hand to see whether it attaches, and gc-reset afterwards")
	case s.watch.stayedIdle():
		return skipped(t.name, fmt.Sprintf("%s ran for %v, but the IPU's clock stayed idle", t.tool, r.Duration),
			"try a longer --duration; if that is no better, run it by hand to see why, and gc-reset afterwards")
	}
	return passed(t.name, "%s ran for %v", t.tool, r.Duration)
}
