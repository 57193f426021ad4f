package metrics

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
	"example.com/gctools/test/scrape"
)

var _ prometheus.TransactionalGatherer = (*Gatherer)(nil)

func textOf(t *testing.T, g *Gatherer, snapshot *telemetry.Snapshot) []byte {
	t.Helper()
	g.Snapshot = func() (*telemetry.Snapshot, error) { return snapshot, nil }
	families, done, err := g.Gather()
	defer done()
	var text bytes.Buffer
	for i := 0; i < len(families) && err == nil; i++ {
		_, err = expfmt.MetricFamilyToText(&text, families[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func randomSnapshot(random *rand.Rand) *telemetry.Snapshot {
	text := func() string { return driver.Printable([]string{"", "a", `"\`, "é} 1\n#", "\xff"}[random.IntN(5)]) }
	number := func() *float64 { return []*float64{nil, new(0.0), new(random.Float64())}[random.IntN(3)] }
	s := &telemetry.Snapshot{Time: time.Unix(1e9, 0), HostName: text()}
	for id := range random.IntN(9) {
		d := devicemgr.Device{ID: id, Card: fmt.Sprint(id), Health: devicemgr.OK}
		d.Address = driver.Address(fmt.Sprintf("0000:%02x:00.0", id))
		d.Serial = text()
		d.Firmware = text()
		d.Contact = []devicemgr.Contact{devicemgr.Answering, devicemgr.Absent, devicemgr.Unasked}[random.IntN(3)]
		d.Use = []driver.Use{driver.Idle, driver.Busy, driver.Unknown}[random.IntN(3)]
		for _, quantity := range driver.Quantities {
			*quantity.In(&d.Sensors) = number()
		}
		for pid := range random.IntN(30) {
			d.Holders = append(d.Holders, driver.Holder{PID: pid, User: text(), Command: text()})
		}
		if random.IntN(2) == 0 {
			d.Findings = []devicemgr.Finding{{Code: devicemgr.Hot}}
			s.Findings = []devicemgr.Finding{{Code: devicemgr.MissingDevices}}
		}
		for range random.IntN(3) {
			s.Allocations = append(s.Allocations, allocation.Allocation{
				Devices: []driver.Address{d.Address}, SlurmJob: text(), SlurmAccount: text(), PodName: text(),
			})
		}
		s.Devices = append(s.Devices, d)
		s.Cards = append(s.Cards, telemetry.Card{Name: d.Card, Watts: number(), EnergyJoules: number()})
	}
	return s
}

// The Gatherer skips a Registry's checks and reuses its memory. This test runs those checks, and looks for values
// left over from an earlier scrape.
func TestEveryScrapeIsValidAndIndependentOfTheLast(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reused := &Gatherer{}
	for range 200 {
		snapshot := randomSnapshot(random)
		text := textOf(t, reused, snapshot)
		scrape.Parse(t, text)
		if fresh := textOf(t, &Gatherer{}, snapshot); !bytes.Equal(text, fresh) {
			t.Fatalf("got:\n%s\nwant:\n%s", text, fresh)
		}
	}
}

func TestAScrapeUnderWayIsLeftAlone(t *testing.T) {
	g := &Gatherer{}
	textOf(t, g, &telemetry.Snapshot{HostName: "first"})
	families, done, _ := g.Gather()
	defer done()
	before := fmt.Sprint(families)
	textOf(t, g, &telemetry.Snapshot{HostName: "second"})
	if fmt.Sprint(families) != before {
		t.Errorf("it became %v", families)
	}
}

func TestEachValueHasItsMetric(t *testing.T) {
	d := devicemgr.Device{ID: 3, Contact: devicemgr.Answering, Health: devicemgr.Degraded}
	d.Address = "0000:24:00.0"
	d.Use = driver.Busy
	d.Sensors = driver.Sensors{
		DieCelsius: new(1.0), DieLimitCelsius: new(2.0), ClockHertz: new(3.0), Utilization: new(0.4), Watts: new(5.0),
	}
	d.RecentFailures = new(2)
	d.LinkWidth = new(6)
	d.Correctable = new(7)
	d.NonFatal = new(8)
	d.Fatal = new(9)
	d.Holders = []driver.Holder{{User: "u", Command: "c", SlurmJob: "j", Container: "k", PodUID: "p", PodNamespace: "s", PodName: "n"}}
	d.AttachedFrom = "h"
	snapshot := &telemetry.Snapshot{
		Host:  devicemgr.Host{Devices: []devicemgr.Device{d}},
		Cards: []telemetry.Card{{Name: "x", Celsius: new(10.0), Watts: new(11.0), EnergyJoules: new(12.0), MeasuredSeconds: 13}},
	}
	text := strings.ReplaceAll(string(textOf(t, &Gatherer{}, snapshot)), `address="0000:24:00.0",id="3"`, "IPU")
	for line := range strings.Lines(`ipu_up{IPU} 1
ipu_health{IPU,state="ok"} 0
ipu_health{IPU,state="degraded"} 1
ipu_recent_failures{IPU} 2
ipu_die_temperature_celsius{IPU} 1
ipu_die_temperature_limit_celsius{IPU} 2
ipu_clock_hertz{IPU} 3
ipu_utilization_ratio{IPU} 0.4
ipu_power_watts{IPU} 5
ipu_pcie_link_lanes{IPU} 6
ipu_pcie_errors_total{IPU,severity="correctable"} 7
ipu_pcie_errors_total{IPU,severity="nonfatal"} 8
ipu_pcie_errors_total{IPU,severity="fatal"} 9
ipu_attached{IPU} 1
ipu_holder_info{address="0000:24:00.0",attached_from="h",command="c",container="k",id="3",pod_name="n",pod_namespace="s",pod_uid="p",slurm_account="",slurm_job="j",user="u"} 1
ipu_board_temperature_celsius{card="x"} 10
ipu_board_power_watts{card="x"} 11
ipu_board_energy_joules_total{card="x"} 12
ipu_board_measured_seconds_total{card="x"} 13
`) {
		if !strings.Contains(text, "\n"+line) {
			t.Errorf("no %q in:\n%s", line, text)
		}
	}
}

func TestAllocations(t *testing.T) {
	snapshot := &telemetry.Snapshot{Time: time.Unix(1e9, 0), Boot: telemetry.Boot{ID: "b", Seconds: 700}}
	for id, use := range []driver.Use{driver.Busy, driver.Idle, driver.Unknown, driver.Idle, driver.Idle, driver.Idle} {
		d := devicemgr.Device{ID: id, Contact: devicemgr.Answering, Health: devicemgr.OK}
		d.Address = driver.Address(fmt.Sprint(id))
		d.Use = use
		snapshot.Devices = append(snapshot.Devices, d)
	}
	snapshot.Devices[0].Holders = []driver.Holder{{User: "ada", SlurmJob: "sOpaque"}}
	snapshot.Devices[3].Health = devicemgr.Failed
	beforeAClockStep := allocation.Moment{Time: time.Unix(5e8, 0), Seconds: 100}
	snapshot.Allocations = []allocation.Allocation{
		{
			Devices: []driver.Address{"0", "1", "2", "3"}, Boot: "b", Began: beforeAClockStep,
			User: "ada", SlurmJob: "42", SlurmAlias: "sOpaque", SlurmAccount: "physics",
		},
		{Devices: []driver.Address{"4"}}, // Its names are hidden.
	}
	series := scrape.Parse(t, textOf(t, &Gatherer{}, snapshot))
	series.Expect(t, `^ipu_allocated\{`, 1, 1, 1, 1, 1, 0)
	series.Expect(t, `^ipu_allocated_unopened`, 0, 1, 0, 1)
	series.Expect(t, `^ipu_allocation_age_seconds`, 600, 600, 600, 600)
	series.Expect(t, `^ipu_allocation_info`, 1, 1, 1, 1)
	series.Expect(t, `^ipu_(allocation|holder)_info.*slurm_account="physics",slurm_job="42",user="ada"`, 1, 1, 1, 1, 1)
}

func TestTheManualListsExactlyTheCatalog(t *testing.T) {
	manual, err := os.ReadFile("../../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed, served []string
	for _, row := range regexp.MustCompile("(?m)^\\| `((?:ipu|gc_exporter)_\\w+)`").FindAllSubmatch(manual, -1) {
		listed = append(listed, string(row[1]))
	}
	for _, described := range catalog {
		served = append(served, described.name)
	}
	if !slices.Equal(listed, served) {
		t.Errorf("the manual lists\n%v, and the catalog\n%v", listed, served)
	}
}
