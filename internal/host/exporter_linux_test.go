package host

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
	"example.com/gctools/test/hosttree"
)

// A watchedHost is a host with an exporter that samples only when a test says so, so that each call of the SDK is known.
type watchedHost struct {
	*hosttree.Host
	t        *testing.T
	options  Options
	exporter *Host
	stop     func()
}

// watch starts the exporter of a host with four IPUs, of which the first is held already.
func watch(t *testing.T) *watchedHost {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4})
	tree.WaitForSDK()
	tree.IPUs[0].Hold(hosttree.Process{PID: 5000})
	w := &watchedHost{Host: tree, t: t, options: Options{Root: tree.Root, SDKBin: tree.SDK.Dir, StateDir: t.TempDir()}}
	w.start()
	return w
}

func (w *watchedHost) start() {
	w.exporter = w.openFresh()
	w.sample()
	server := socket.NewServer(w.exporter.StateDir)
	w.exporter.AnswerOn(server)
	w.stop = server.Start(w.t.Context(), func(err error) {
		if err != nil {
			w.t.Error(err)
		}
	})
	w.t.Cleanup(w.stop)
}

func (w *watchedHost) restartWithoutSDK() {
	w.stop()
	w.options.SDKBin = ""
	w.start()
	w.options.SDKBin = w.SDK.Dir
}

func (w *watchedHost) logReset() {
	log := filepath.Join(w.options.StateDir, resetlog.FileName)
	err := errors.Join(os.WriteFile(log, nil, 0o644), os.Chtimes(log, time.Now(), time.Now()))
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *watchedHost) open(options Options) *Host {
	h, err := Open(options)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { h.Close() })
	return h
}

func (w *watchedHost) must(s *telemetry.Snapshot, err error) devicemgr.Host {
	if err != nil {
		w.t.Fatal(err)
	}
	return s.Host
}

func (w *watchedHost) survey(h *Host) devicemgr.Host { return w.must(h.Snapshot(w.t.Context())) }

func (w *watchedHost) sample() { w.survey(w.exporter) }

func (w *watchedHost) command() *Host { return w.open(w.options) }

func (w *watchedHost) openFresh() *Host {
	options := w.options
	options.Fresh = true
	return w.open(options)
}

// ask surveys the host as gc-info does, and reports whether that ran the SDK.
func (w *watchedHost) ask() (surveyed devicemgr.Host, ranSDK bool) {
	before := len(w.SDK.Calls())
	surveyed = w.survey(w.command())
	return surveyed, len(w.SDK.Calls()) > before
}

func TestExportersAnswerEqualsAFreshOne(t *testing.T) {
	w := watch(t)
	instant, ranSDK := w.ask()
	if ranSDK || !instant.Sources.Holders.FromExporter {
		t.Errorf("ran the SDK: %v; sources: %+v", ranSDK, instant.Sources)
	}
	fresh := w.survey(w.openFresh())
	for i := range fresh.Devices {
		fresh.Devices[i].ReadAt = instant.Devices[i].ReadAt
	}
	fresh.Sources = instant.Sources
	got, _ := json.Marshal(instant)
	want, _ := json.Marshal(fresh)
	if string(got) != string(want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatOnlyAWatcherKnows(t *testing.T) {
	w := watch(t)
	w.IPUs[0].Report("average die temp", "99.0 C")
	w.IPUs[1].Hold(hosttree.Process{PID: 5001})
	w.sample()
	w.IPUs[0].Report("average die temp", "N/A")
	w.IPUs[3].Remove()
	w.sample()
	w.IPUs[2].Set("aer_dev_correctable", "TOTAL_ERR_COR 7") // since the exporter last read it

	got, ranSDK := w.ask()
	if ranSDK {
		t.Error("the SDK was run")
	}
	if since := got.Devices[0].Holders[0].Since; !since.IsZero() {
		t.Errorf("nobody saw the first holder attach, and it has the time %v", since)
	}
	if got.Devices[1].Holders[0].Since.IsZero() {
		t.Error("the second holder has no time")
	}
	for i, code := range map[int]devicemgr.Code{0: devicemgr.Hot, 2: devicemgr.PCIeErrors, 3: devicemgr.Lost} {
		if !got.Devices[i].Has(code) {
			t.Errorf("%s lacks %s: %v", &got.Devices[i], code, got.Devices[i].Findings)
		}
	}
}

func TestOwnSettingsCount(t *testing.T) {
	w := watch(t)
	w.Put("etc/gctools/config.yaml", "{expect: 5, hot_celsius: 10}")
	got, ranSDK := w.ask()
	if ranSDK || !got.Has(devicemgr.MissingDevices) || !got.Devices[0].Has(devicemgr.Hot) {
		t.Errorf("ran the SDK: %v; findings: %v, %v", ranSDK, got.Findings, got.Devices[0].Findings)
	}
}

func TestFallsBack(t *testing.T) {
	for name, change := range map[string]func(*watchedHost){
		"no exporter": func(w *watchedHost) { w.stop() },
		"another partition": func(w *watchedHost) {
			w.Put("other.yaml", "sdk_env: {IPUOF_VIPU_API_PARTITION_ID: other}")
			w.options.SettingsFile = filepath.Join(w.Root, "other.yaml")
		},
		"a card has gone": func(w *watchedHost) { w.IPUs[1].Remove() },
		"it has no SDK":   func(w *watchedHost) { w.restartWithoutSDK() },
		"another root": func(w *watchedHost) {
			other := hosttree.Write(w.t.TempDir(), hosttree.Options{IPUs: 4})
			other.SetBoot("another", 1)
			w.options.Root = other.Root
		},
		"its SDK fails": func(w *watchedHost) {
			w.SDK.SetTool("gc-inventory", "exit 1")
			w.sample()
		},
		"a reset": (*watchedHost).logReset,
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t)
			change(w)
			got, ranSDK := w.ask()
			if !ranSDK || got.Sources.SDK.FromExporter {
				t.Errorf("ran the SDK: %v; source: %+v", ranSDK, got.Sources.SDK)
			}
		})
	}
}

func TestWatcherFollowsTheExporterComingAndGoing(t *testing.T) {
	w := watch(t)
	watcher := w.command().Watch(t.Context())
	defer watcher.Close()
	first := w.must(watcher.Snapshot(t.Context()))
	expect := func(when string, fromExporter bool) {
		t.Helper()
		got := w.must(watcher.Look(t.Context(), driver.Current))
		if got.Sources.Holders.FromExporter != fromExporter || !got.HasIDsOf(&first) {
			t.Errorf("%s: the sources are %+v, and the devices %+v", when, got.Sources, got.Devices)
		}
		if got.Devices[0].Use != driver.Busy || !got.Devices[1].Has(devicemgr.Lost) || !got.Devices[2].Available {
			t.Errorf("%s: the devices are %+v", when, got.Devices)
		}
	}
	w.IPUs[1].Remove()
	w.sample()
	expect("beside the exporter", true)
	w.stop()
	expect("without it", false)
	w.start()
	expect("once it is back", true)
}

func TestAResetDoesNotMakeAWatcherWaitForTheSDK(t *testing.T) {
	w := watch(t)
	watcher := w.command().Watch(t.Context())
	defer watcher.Close()
	w.must(watcher.Snapshot(t.Context()))
	w.logReset()
	if got := w.must(watcher.Snapshot(t.Context())); !got.Sources.SDK.FromExporter {
		t.Error("a look for changes ran the SDK")
	}
	if got := w.must(watcher.Look(t.Context(), driver.Current)); got.Sources.SDK.FromExporter {
		t.Error("a look that must be sure took an answer from before the reset")
	}
}

func TestAnExporterKnowsTheHoldersBeforeItsSDKAnswers(t *testing.T) {
	w := watch(t)
	starting := w.openFresh()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_ = starting.Manager.List(ctx) // It lists the bus, and gives up on the SDK.
	answer, err := starting.Answer(t.Context(), socket.Peer{}, starting.question())
	if err != nil || answer.Lacks == "" || len(answer.Snapshot.IDs(func(d *devicemgr.Device) bool { return d.Use == driver.Busy })) != 1 {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestAnSDKThatHasBegunToHangIsNotWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
		w := &watchedHost{t: t, options: Options{Root: tree.Root, SDKBin: tree.SDK.Dir}}
		exporter := w.openFresh()
		w.survey(exporter)
		for _, isLate := range []bool{false, true} {
			time.Sleep(devicemgr.InventoryPeriod)
			if answer, err := exporter.Answer(t.Context(), socket.Peer{}, exporter.question()); err != nil || answer.Behind != isLate {
				t.Errorf("got %+v, %v", answer, err)
			}
		}
	})
}

func TestIDsAreThoseOfANewSurvey(t *testing.T) {
	for _, hasSDK := range []bool{true, false} {
		w := watch(t)
		w.IPUs[1].Remove()
		w.sample()
		if !hasSDK {
			w.options.SDKBin = ""
		}
		got, ranSDK := w.ask()
		for _, want := range w.survey(w.openFresh()).Devices {
			if d := got.Device(want.ID); ranSDK || d == nil || d.Address != want.Address {
				t.Errorf("with an SDK %v: %s is %v, and it ran the SDK: %v", hasSDK, &want, d, ranSDK)
			}
		}
	}
}

func TestACallerWithoutAnSDKSeesTheSameFailure(t *testing.T) {
	w := watch(t)
	w.IPUs[2].Report("ipu error state", "parity error")
	w.sample()
	w.options.SDKBin = ""
	for _, when := range []string{"the SDK works", "the SDK fails"} {
		if got, _ := w.ask(); got.Devices[2].Available || !got.Devices[2].Has(devicemgr.DeviceError) {
			t.Errorf("while %s, the device is %+v", when, got.Devices[2])
		} else if got.Has(devicemgr.SDKUnavailable) != (when == "the SDK fails") {
			t.Errorf("while %s, the findings are %+v", when, got.Findings)
		}
		w.SDK.SetTool("gc-inventory", "exit 1")
		w.sample()
	}
}

func TestAnExporterWithoutAnSDKHidesNoFailureAndNoHolder(t *testing.T) {
	w := watch(t)
	w.restartWithoutSDK()
	w.IPUs[2].Report("ipu error state", "parity error")
	ask := w.command().askOnSocket
	w.options.Ask = func(ctx context.Context, question Question) (Answer, error) {
		answer, err := ask(ctx, question)
		answer.Snapshot.Devices[3].Usage = driver.Usage{Use: driver.Busy, Holders: []driver.Holder{{PID: 7, Command: "unseen"}}}
		return answer, err
	}
	if got, _ := w.ask(); !got.Devices[2].Has(devicemgr.DeviceError) || got.Devices[3].Available || !got.Devices[1].Available {
		t.Errorf("the devices are %+v", got.Devices)
	}
	plan, err := w.command().Manager.PlanReset(t.Context(), devicemgr.ResetRequest{Devices: "3", Force: true})
	if err != nil || !errors.Is(plan.Preview()[0].Err, driver.ErrBusy) {
		t.Errorf("a forced reset gives %+v, %v", plan.Preview(), err)
	}
}

func TestAnIPUThatWasJustOpenedIsNotAvailable(t *testing.T) {
	w := watch(t)
	for pid := range 2000 { // so that the exporter would rest for long
		w.Start(hosttree.Process{PID: 6000 + pid})
	}
	for id, ipu := range w.IPUs[1:] {
		w.ask()
		w.Start(hosttree.Process{PID: 6000 + id, Files: []string{ipu.Node}})
		if _, err := os.ReadFile(w.Root + ipu.Node); err != nil {
			t.Fatal(err)
		}
		if got, ranSDK := w.ask(); ranSDK || got.Devices[ipu.ID].Available {
			t.Errorf("IPU %d is available, or the SDK was run: %v", ipu.ID, ranSDK)
		}
	}
}

func TestTheSameHostUnderAnotherPathIsTrusted(t *testing.T) {
	w := watch(t)
	w.options.Root = filepath.Join(t.TempDir(), "host")
	if err := os.Symlink(w.Root, w.options.Root); err != nil {
		t.Fatal(err)
	}
	if got, ranSDK := w.ask(); ranSDK || !got.Sources.Holders.FromExporter {
		t.Errorf("the sources are %+v", got.Sources)
	}
}

func TestSimulatedHoldShowsAtOnce(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()) // so that the exporter is the first to make the simulator's default folder
	w := &watchedHost{t: t, options: Options{Sim: "c600x2"}}
	w.start()
	attachment, err := w.exporter.Backend.Attach(t.Context(), w.exporter.Manager.Host().Devices[1].Address)
	if err != nil {
		t.Fatal(err)
	}
	defer attachment.Close()
	holders := w.survey(w.command()).Devices[1].Holders
	if len(holders) != 1 || holders[0].Since.IsZero() {
		t.Errorf("the holders are %+v", holders)
	}
}

func TestHiddenProcessesStayHidden(t *testing.T) {
	w := watch(t)
	w.IPUs[1].Hold(hosttree.Process{PID: 5001, UID: 1300, Command: "own-job"})
	w.sample()
	answerTo := func(uid int) string {
		seen, err := w.exporter.Answer(t.Context(), socket.Peer{UID: uid}, w.exporter.question())
		if err != nil || seen.Snapshot.Devices[0].Use != driver.Busy {
			t.Fatalf("got %+v, %v", seen, err)
		}
		encoded, _ := json.Marshal(seen)
		return string(encoded)
	}
	if !strings.Contains(answerTo(1300), "python3") {
		t.Error("another user's process is hidden without hidepid")
	}
	w.Put("proc/mounts", "proc /proc proc rw,nosuid,hidepid=invisible 0 0")
	if got := answerTo(1300); strings.Contains(got, "python3") || !strings.Contains(got, "own-job") {
		t.Errorf("with hidepid, a user gets %s", got)
	}
	if !strings.Contains(answerTo(0), "python3") {
		t.Error("a process is hidden from root")
	}
}

func TestHiddenAllocationsOnlySayWhichIPUsAreTaken(t *testing.T) {
	w := watch(t)
	w.Put("proc/mounts", "proc /proc proc rw,hidepid=invisible 0 0")
	writer := w.exporter.AllocationWriter(allocation.Slurm)
	for i, given := range []allocation.Allocation{
		{SlurmJob: "1", UID: "1300", SlurmName: "own-job"},
		{SlurmJob: "secret", UID: "1301", User: "secret", SlurmName: "secret", SlurmAccount: "secret", SlurmArray: "secret"},
		{PodName: "secret", PodNamespace: "secret"},
	} {
		given.Devices = []driver.Address{w.IPUs[i].Address}
		given.Began = writer.Now()
		if err := writer.Begin(&given); err != nil {
			t.Fatal(err)
		}
	}
	answerTo := func(uid int) *telemetry.Snapshot {
		answer, err := w.exporter.Answer(t.Context(), socket.Peer{UID: uid}, w.exporter.question())
		if err != nil {
			t.Fatal(err)
		}
		return answer.Snapshot
	}
	for reader, c := range map[string]struct {
		snapshot    *telemetry.Snapshot
		own, secret bool
	}{
		"root":         {answerTo(0), true, true},
		"a user":       {answerTo(1300), true, false},
		"a web client": {WithoutHolders(answerTo(0)), false, false},
	} {
		encoded, _ := json.Marshal(c.snapshot.Allocations)
		got := string(encoded)
		if len(c.snapshot.Allocations) != 3 || strings.Contains(got, "own-job") != c.own ||
			strings.Contains(got, "secret") != c.secret {
			t.Errorf("%s gets %s", reader, got)
		}
	}
}

func TestAPartitionsErrorIsHiddenToo(t *testing.T) {
	const said = "held by secret"
	s := &telemetry.Snapshot{Host: devicemgr.Host{
		AllPartitions: true, Partitions: []devicemgr.Partition{{Name: "p", Error: said}},
		Devices: []devicemgr.Device{{Device: driver.Device{Partition: "p"}, ContactReason: said}},
		Sources: devicemgr.Sources{SDK: &devicemgr.Source{Error: "partition p: " + said}},
	}}
	if encoded, _ := json.Marshal(WithoutHolders(s)); strings.Contains(string(encoded), "secret") {
		t.Errorf("got %s", encoded)
	}
}
