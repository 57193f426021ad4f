package host

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host/socket"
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
	w.exporter = w.open(w.options)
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

func (w *watchedHost) open(options Options) *Host {
	h, err := Open(options)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { h.Close() })
	return h
}

func (w *watchedHost) survey(h *Host) devicemgr.Host {
	surveyed, err := h.Manager.Survey(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	return surveyed
}

func (w *watchedHost) sample() { w.survey(w.exporter) }

func (w *watchedHost) command() *Host {
	options := w.options
	options.UseExporter = true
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
	fresh := w.survey(w.open(w.options))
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
		"another SDK": func(w *watchedHost) {
			w.SDK = hosttree.WriteSDK(w.t.TempDir(), w.Inventory())
			w.options.SDKBin = w.SDK.Dir
		},
		"another root": func(w *watchedHost) {
			w.options.Root = hosttree.Write(w.t.TempDir(), hosttree.Options{IPUs: 4}).Root
		},
		"its SDK fails": func(w *watchedHost) {
			w.SDK.SetTool("gc-inventory", "exit 1")
			w.sample()
		},
		"a reset": func(w *watchedHost) {
			log := filepath.Join(w.options.StateDir, resetlog.FileName)
			err := errors.Join(os.WriteFile(log, nil, 0o644), os.Chtimes(log, time.Now(), time.Now()))
			if err != nil {
				w.t.Fatal(err)
			}
		},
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
	watcher := w.command()
	w.survey(watcher)
	expect := func(when string, wantCalls int) {
		t.Helper()
		before := len(w.SDK.Calls())
		watcher.Manager.FindHolders(t.Context(), driver.Changes)
		watcher.Manager.Inventory(t.Context())
		calls := len(w.SDK.Calls()) - before
		got := watcher.Manager.Host()
		if calls != wantCalls || got.Devices[0].Use != driver.Busy || !got.Devices[1].Available {
			t.Errorf("%s: %d calls of the SDK, want %d; devices: %+v", when, calls, wantCalls, got.Devices[:2])
		}
	}
	expect("beside the exporter", 0)
	w.stop()
	expect("without it", 2)
	w.start()
	expect("once it is back", 0)
}

func TestHostWithoutAnSDKTakesOnlyTheHolders(t *testing.T) {
	w := watch(t)
	w.options.SDKBin = ""
	got, _ := w.ask()
	if got.Sources.SDK != nil || !got.Sources.Holders.FromExporter {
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
		seen, err := w.exporter.answer(t.Context(), socket.Peer{UID: uid}, w.exporter.setup())
		if err != nil || seen.Devices[0].Usage.Use != driver.Busy {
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

func TestResetNeverTakesTheExportersWord(t *testing.T) {
	_, err := watch(t).command().Manager.PlanReset(t.Context(), devicemgr.ResetRequest{})
	if !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
