package diag

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host"
	"example.com/gctools/test/hosttree"
)

// A bench is a made-up Linux host whose SDK has the vendor's test tools.
type bench struct {
	*hosttree.Host
	t *testing.T
}

func newBench(t *testing.T, ipus int) bench {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: ipus, Processes: 2})
	tree.WaitForSDK()
	tree.SDK.AddTestTools()
	return bench{tree, t}
}

func (b bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) quick() (*host.Host, *Report) {
	b.t.Helper()
	h, err := host.Open(host.Options{Root: b.Root, SDKBin: b.SDK.Dir})
	b.check(err)
	b.t.Cleanup(func() { b.check(h.Close()) })
	snapshot, err := h.Sampler.Snapshot(b.t.Context(), 0)
	b.check(err)
	return h, Quick(b.t.Context(), h, snapshot, snapshot.Devices)
}

func (b bench) full(duration time.Duration) *Report {
	b.t.Helper()
	h, report := b.quick()
	request := devicemgr.ReserveRequest{Timeout: time.Minute}
	options := FullOptions{ReserveRequest: request, Duration: duration, OnStep: func(string) {}}
	b.check(Full(b.t.Context(), h, report, options))
	return report
}

// underPower makes gc-inventory run a script in place of its usual answer while a power test runs.
func (b bench) underPower(script string) {
	b.SDK.SetTool("gc-powertest", `echo $$ >>"${0%/*}/loading"; exec sleep 3600`)
	b.SDK.SetTool("gc-inventory", `cd "${0%/*}"
loading() { for pid in $(cat loading 2>/dev/null); do kill -0 $pid 2>/dev/null && return; done; false; }
if loading; then `+script+`; else cat inventory.json; fi`)
}

// reportUnderPower gives each IPU a temperature, and one of these clocks, while a power test runs.
func (b bench) reportUnderPower(clocks ...string) {
	for id, clock := range clocks {
		b.IPUs[id].Report("average die temp", "70.0 C")
		b.IPUs[id].Report("clock", clock)
	}
	b.check(os.Rename(filepath.Join(b.SDK.Dir, "inventory.json"), filepath.Join(b.SDK.Dir, "loaded.json")))
	for _, ipu := range b.IPUs {
		ipu.Report("average die temp", "35.0 C")
		ipu.Report("clock", "20MHz")
	}
	b.underPower("cat loaded.json")
}

func find(checks []Check, name string) Check {
	i := slices.IndexFunc(checks, func(c Check) bool { return c.Name == name })
	if i < 0 {
		return Check{Name: name}
	}
	return checks[i]
}

// expect checks results, which are given as in "power=pass overall=fail".
func expect(t *testing.T, d *Device, results string) {
	t.Helper()
	checks := append(slices.Clone(d.Checks), Check{Name: "overall", Result: d.Result, Message: d.Message})
	for pair := range strings.FieldsSeq(results) {
		name, want, _ := strings.Cut(pair, "=")
		if got := find(checks, name); got.Result != Result(want) {
			t.Errorf("IPU %d: %+v, want %s", d.ID, got, want)
		}
	}
}

// A long load leaves a busy machine time for readings in both of its halves.
const (
	longLoad  = 5 * time.Second
	shortLoad = 300 * time.Millisecond
)

func TestReadingsUnderLoadPassOrFailEachIPU(t *testing.T) {
	t.Parallel()
	b := newBench(t, 5)
	b.reportUnderPower("1500MHz", "1500MHz", "1500MHz", "900MHz", "20MHz")
	report := b.full(longLoad)
	sound := report.Devices[0]
	expect(t, sound, "power=pass temperature=pass link-stable=pass new-errors=pass clock=pass speed=pass overall=pass")
	if got := find(sound.Checks, temperatureCheck).Message; !strings.Contains(got, "70.0 C") {
		t.Error(got)
	}
	expect(t, report.Devices[3], "power=pass clock=fail overall=fail")
	expect(t, report.Devices[4], "power=skipped temperature=skipped clock=fail reset=pass overall=fail")
}

func TestAPowerTestThatLoadsNothingHasNotPassed(t *testing.T) {
	t.Parallel()
	b := newBench(t, 2)
	b.reportUnderPower("20MHz", "20MHz")
	for _, tool := range []string{"gc-hosttraffictest", "gc-iputraffictest", "gc-hostsynclatencytest"} {
		b.SDK.SetTool(tool, "")
	}
	expect(t, b.full(longLoad).Devices[0], "power=skipped temperature=skipped clock=skipped reset=pass overall=skipped")
}

func TestAnSDKThatDoesNotAnswerUnderLoadPassesNoSensor(t *testing.T) {
	for name, script := range map[string]string{
		"it fails":                  "echo Error: timed out >&2; exit 1",
		"it answers after the load": "while loading; do sleep 0.05; done; cat inventory.json",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, 2)
			for _, ipu := range b.IPUs {
				ipu.Report("average die temp", "35.0 C")
			}
			b.underPower(script)
			expect(t, b.full(longLoad).Devices[0],
				"power=pass temperature=skipped clock=skipped link-stable=pass new-errors=pass reset=pass")
		})
	}
}

func TestAPowerTestWithoutAnyReadingIsNoPass(t *testing.T) {
	t.Parallel()
	b := newBench(t, 2)
	b.underPower("sed 's/1300MHz/N\\/A/g' inventory.json")
	expect(t, b.full(longLoad).Devices[0], "power=skipped temperature=skipped clock=skipped reset=pass")
}

func TestAnErrorThatOnlyShowsAfterAFailedPowerTestIsFound(t *testing.T) {
	t.Parallel()
	b := newBench(t, 1)
	b.SDK.SetTool("gc-powertest", `cd "${0%/*}"
sed 's/no errors/parity errors/' inventory.json >new; mv new inventory.json`)
	expect(t, b.full(time.Hour).Devices[0], "power=skipped new-errors=fail overall=fail")
}

func TestEachLoadTestAloneIsEnough(t *testing.T) {
	tools := []string{"gc-links", "gc-hosttraffictest", "gc-iputraffictest", "gc-hostsynclatencytest", "gc-powertest"}
	for _, working := range tools {
		t.Run(working, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, 2)
			for _, tool := range tools {
				if tool != working {
					b.SDK.SetTool(tool, "echo Usage")
				}
			}
			duration := time.Hour
			if working == "gc-powertest" {
				duration = shortLoad
			}
			report := b.full(duration)
			want := Pass
			wantHealth := devicemgr.OK
			if working == "gc-links" {
				want = Skipped
				wantHealth = ""
			}
			events := report.Events(report.Time, "root")
			for i, d := range report.Devices {
				expect(t, d, "reset=pass overall="+string(want))
				if events[i].Health != wantHealth || !strings.HasPrefix(events[i].Message, string(want)) {
					t.Errorf("the event is %+v", events[i])
				}
			}
		})
	}
}

func TestEitherFigureOfHostTrafficShowsASlowIPU(t *testing.T) {
	for name, figures := range map[string]string{
		"only the tile's":      `"tile_transfer_speed_gbps": "%s"`,
		"the host's is zero":   `"tile_transfer_speed_gbps": "%s", "host_transfer_speed_gbps": "0"`,
		"the tile's is slower": `"tile_transfer_speed_gbps": "%s", "host_transfer_speed_gbps": "50"`,
		"the host's is slower": `"tile_transfer_speed_gbps": "50", "host_transfer_speed_gbps": "%s"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, 3)
			b.SDK.SetTool("gc-hosttraffictest", "speed=55; [ $2 != 1 ] || speed=5.5; printf '{"+figures+"}' $speed")
			report := b.full(shortLoad)
			expect(t, report.Devices[0], "host-traffic=pass speed=pass")
			expect(t, report.Devices[1], "host-traffic=pass speed=fail")
		})
	}
}

func TestAnIPUThatGCLinksDidNotReachHasNotPassed(t *testing.T) {
	t.Parallel()
	b := newBench(t, 5)
	b.SDK.SetTool("gc-links", `echo '{"overall_result": "failed", "links": [
{"from_pcie_id": "0", "to_pcie_id": "1", "channels": [{"status": "passed"}]},
{"from_pcie_id": "2", "to_pcie_id": "3", "channels": [{"status": "failed"}]}]}'`)
	report := b.full(shortLoad)
	for id, want := range []string{"pass", "pass", "fail", "fail", "skipped"} {
		expect(t, report.Devices[id], "ipu-links="+want)
	}
}
