package gcexporter

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
)

var threeCards = hosttree.Options{Simple: true, IPUs: 3, Hwmon: true, Processes: 3}

// Series of the IPU with id 1 and of its card, which has no serial without an SDK.
const (
	itsSensors = `^ipu_(die|clock|board_temperature|board_power).*"0000:21:00.0"`
	itsLink    = `^ipu_(pcie|sample_age).*id="1"`
)

func TestSensorsThatTakeTwentySeconds(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.start()
		healthy := e.scrape()
		e.backend.read.Store(int64(20 * time.Second))
		first := e.host.IPUs[0]
		for second := range 60 {
			first.Set(first.Sensor("temp1_input"), []string{"50000", "51000"}[second%2])
			series := e.scrapeWithin(devicemgr.ReadTimeout)
			series.Expect(t, `^ipu_up`, 1, 0, 1)
			series.Expect(t, `^ipu_die_temperature_celsius`, float64(50+second%2), 42.5)
			series.Expect(t, itsSensors+"|"+itsLink)
			series.Expect(t, `^ipu_finding.*code="unresponsive",id="1"`, 1)
			pass(time.Second)
		}
		if e.get("/healthz").Code != http.StatusOK {
			t.Error("a slow card makes the exporter unhealthy")
		}

		e.backend.read.Store(0)
		pass(20 * time.Second)
		if got := e.scrape().Names(); !slices.Equal(got, healthy.Names()) {
			t.Errorf("after it recovered: %q", got)
		}
	})
}

func TestACardThatGoesAndComesBack(t *testing.T) {
	for name, test := range map[string]struct {
		leave   func(*hosttree.IPU)
		finding string
	}{
		"off the bus":     {(*hosttree.IPU).Remove, "lost"},
		"reads all ones":  {(*hosttree.IPU).Silence, "lost"},
		"driver unloaded": {func(ipu *hosttree.IPU) { ipu.Bind("") }, "no-driver"},
	} {
		t.Run(name, func(t *testing.T) {
			withExporter(t, threeCards, func(t *testing.T, e *exporter) {
				inventory := e.host.Inventory()
				e.tools = hosttree.WriteSDK(t.TempDir(), inventory)
				e.start()
				healthy := e.scrape()

				test.leave(e.host.IPUs[1])
				inventory[2]["id"] = "1" // the SDK renumbers the remaining IPUs
				e.tools.SetDevices([]map[string]string{inventory[0], inventory[2]})
				for _, wait := range []time.Duration{0, 10 * time.Second, time.Hour / 20} {
					pass(wait)
					series := e.scrape()
					series.Expect(t, `^ipu_up`, 1, 0, 1)
					series.Expect(t, `^ipu_health.*id="1"`, 0, 1, 0) // degraded, failed, ok
					series.Expect(t, itsSensors+`|^ipu_board_power.*"0002\.`)
					maps.DeleteFunc(series, func(name string, _ float64) bool { _, old := healthy[name]; return old })
					if added := series.Names(); len(added) != 1 || !strings.Contains(added[0], `code="`+test.finding+`"`) {
						t.Errorf("after %v, the new series are %q", wait, added)
					}
				}

				e.host.IPUs[1].Insert()
				e.tools.SetDevices(e.host.Inventory())
				e.scrape().Expect(t, `^ipu_up|^ipu_finding`, 1, 1, 1)
				pass(2 * telemetry.BusPeriod)
				if got := e.scrape().Names(); !slices.Equal(got, healthy.Names()) {
					t.Errorf("after it came back: %q\nwant %q", got, healthy.Names())
				}
			})
		})
	}
}

func TestImpossibleReadings(t *testing.T) {
	for _, reading := range []string{"4294967295", "65535", "-1", "", "N/A", "NaN"} {
		withExporter(t, threeCards, func(t *testing.T, e *exporter) {
			ipu := e.host.IPUs[1]
			for _, file := range []string{"temp1_input", "temp1_crit", "temp2_input", "power1_input", "freq1_input"} {
				ipu.Set(ipu.Sensor(file), reading)
			}
			inventory := e.host.Inventory()
			for key, unit := range map[string]string{
				"average die temp": " C", "average board temp": " C", "total board power": " W", "ipu power": " W",
				"clock": "MHz", "ipu utilisation": "%",
			} {
				inventory[1][key] = strings.Replace(reading, "-1", "-100", 1) + unit
			}
			e.tools = hosttree.WriteSDK(t.TempDir(), inventory)
			e.start()
			pass(time.Minute)
			series := e.scrape()
			series.Expect(t, `^ipu_(die|clock|util|power).*id="1"|^ipu_board.*"0002\.`)
			series.Expect(t, `^ipu_up|^ipu_finding`, 1, 1, 1)
			series.Expect(t, `^ipu_board_power`, 120.5, 122.5)
		})
	}
}

func TestOddTextLeavesTheScrapeValid(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		first := e.host.IPUs[0]
		first.Set(first.Sensor("temp3_label"), "die")
		first.Set(first.Sensor("temp3_input"), "77000")
		for pid, command := range []string{"python3", "python3", "bad\xff", "bad\xfe", "a\"b\\c\nd} 1"} {
			first.Hold(hosttree.Process{PID: 40 + pid, Command: command})
		}
		inventory := e.host.Inventory()
		inventory[0]["a key of the future"] = "7 furlongs"
		inventory[0]["ipu power"] = "0.1 hp"
		inventory[1]["board serial number"] = "ODD1"
		inventory[2]["board serial number"] = "ODD2"
		e.tools = hosttree.WriteSDK(t.TempDir(), inventory)
		e.tools.SetTool("gc-inventory",
			`LC_ALL=C sed "s/ODD1/$(printf '\377')/; s/ODD2/$(printf '\376')/" "${0%/*}/inventory.json"`)
		e.start()

		series := e.scrape()
		series.Expect(t, `^ipu_die_temperature_celsius`, 77, 41.5, 42.5)
		series.Expect(t, `^ipu_holder_info.*command="(python3|bad\?|a\\"b\\\\c\?d} 1)"`, 1, 1, 1)
		series.Expect(t, `^ipu_info.*serial="\?"`, 1, 1)
		series.Expect(t, `^ipu_board_power`, 121.5, 122.5, 120.5) // still three cards
		series.Expect(t, `^ipu_power_watts|secret|future`)
	})
}

func TestAFailingSDKFailsNoCard(t *testing.T) {
	for name, fail := range map[string]func(*exporter){
		"hangs":   func(e *exporter) { e.backend.sdk.Store(int64(time.Hour)) },
		"crashes": func(e *exporter) { e.tools.SetTool("gc-inventory", `kill -KILL $$`) },
		"babbles": func(e *exporter) { e.tools.SetTool("gc-inventory", `echo '{"devices": [{'`) },
	} {
		t.Run(name, func(t *testing.T) {
			withExporter(t, hosttree.Options{IPUs: 2}, func(t *testing.T, e *exporter) {
				e.tools = hosttree.WriteSDK(t.TempDir(), append(e.host.Inventory(), hosttree.PodInventory(3)[2]))
				e.start()
				healthy := e.scrape()
				healthy.Expect(t, `^ipu_up|^gc_exporter_source_up.*sdk`, 1, 1, 1, 1)

				fail(e)
				for range 30 { // the pause between two calls, and then the deadline
					pass(time.Second)
					e.scrape().Expect(t, `^ipu_finding.*address`)
				}
				series := e.scrape()
				series.Expect(t, `^ipu_up`, 1, 1) // the IPU-POD's IPU is neither up nor down
				series.Expect(t, `^ipu_health.*"failed"`, 0, 0)
				series.Expect(t, `^ipu_die|^ipu_board_power`)
				series.Expect(t, `^ipu_finding\{code="sdk-unavailable"\}`, 1)
				series.Expect(t, `^gc_exporter_source_up.*sdk`, 0)
				if series[`gc_exporter_source_failures_total{source="sdk"}`] == 0 || e.get("/healthz").Code != http.StatusOK {
					t.Error("the failures are not counted, or make the exporter unhealthy")
				}

				e.backend.sdk.Store(0)
				e.tools.SetTool("gc-inventory", `cat "${0%/*}/inventory.json"`)
				pass(30 * time.Second)
				if got := e.scrape().Names(); !slices.Equal(got, healthy.Names()) {
					t.Errorf("after it recovered: %q", got)
				}
			})
		})
	}
}

func TestAJobThatEndsIsGoneWithinFiveSeconds(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.maxAge = time.Second
		e.host.IPUs[1].Hold(hosttree.Process{PID: 42, Cgroup: "/system.slice/slurmstepd.scope/job_7/step_0"})
		e.start()
		pass(telemetry.HoldersPeriod) // it has just been looked at
		series := e.scrape()
		series.Expect(t, `^ipu_holder_info.*command="python3".*id="1".*slurm_job="7",user="ml"`, 1)
		series.Expect(t, `^ipu_attached`, 0, 1, 0)

		e.host.End(42)
		for range 50 {
			pass(100 * time.Millisecond)
			series = e.scrape()
		}
		series.Expect(t, `^ipu_holder_info|^ipu_attached`, 0, 0, 0)
	})
}

func TestAHungSearchForHoldersDelaysNoScrape(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.host.IPUs[1].Hold(hosttree.Process{PID: 42})
		e.start()
		e.backend.holderDelay.Store(int64(10 * time.Minute))
		for range 20 {
			pass(time.Second)
			e.scrape().Expect(t, `^ipu_up`, 1, 1, 1)
		}
		series := e.scrape()
		series.Expect(t, `^ipu_holder_info|^ipu_attached`) // not known, which is not idle
		series.Expect(t, `^gc_exporter_source_up.*holders`, 0)
	})
}

func TestStartingBeforeTheCardsAndTheirDriver(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		for _, ipu := range e.host.IPUs {
			ipu.Remove()
		}
		e.options.Expect = 3
		e.start()
		pass(2 * time.Minute)
		e.scrape().Expect(t, `^ipu_up|^ipu_devices_expected|^ipu_finding\{code="missing-devices"\}`, 3, 1)
		if e.get("/healthz").Code != http.StatusOK {
			t.Error("a host without IPUs makes the exporter unhealthy")
		}

		for _, ipu := range e.host.IPUs {
			ipu.Insert()
			ipu.Bind("")
		}
		pass(telemetry.BusPeriod)
		e.scrape().Expect(t, `^ipu_finding|^ipu_up`, 1, 1, 1, 1, 0, 0, 0) // the host has the finding too

		for _, ipu := range e.host.IPUs {
			ipu.Bind("ipu_driver")
		}
		e.host.IPUs[2].Hold(hosttree.Process{PID: 42})
		e.scrape().Expect(t, `^ipu_die_temperature_celsius|^ipu_finding|^ipu_up`, 40.5, 41.5, 42.5, 1, 1, 1)
		pass(2 * time.Minute) // without inotify, as on macOS, it is the periodic search that finds it
		e.scrape().Expect(t, `^ipu_attached`, 0, 0, 1)
	})
}
