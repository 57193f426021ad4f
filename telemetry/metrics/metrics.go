// Package metrics is the Prometheus view of a telemetry.Snapshot. docs/metrics.md lists what it gives.
package metrics

import (
	"runtime"
	"strconv"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Gatherer gives a host's metrics. It is a prometheus.TransactionalGatherer, for promhttp.HandlerForTransactional.
type Gatherer struct {
	// Snapshot is called once for each scrape.
	Snapshot func() (*telemetry.Snapshot, error)
	// Version is that of the program, for gc_exporter_build_info.
	Version string

	pages sync.Pool
}

// Gather returns the metrics of one snapshot. They are valid until done is called.
func (g *Gatherer) Gather() (families []*dto.MetricFamily, done func(), err error) {
	snapshot, err := g.Snapshot()
	if err != nil {
		return nil, func() {}, err
	}
	p, reused := g.pages.Get().(*page)
	if !reused {
		p = newPage()
	}
	p.clear()
	now := time.Now()
	for i := range snapshot.Devices {
		p.addDevice(&snapshot.Devices[i], now)
	}
	for i := range snapshot.Cards {
		p.addCard(&snapshot.Cards[i])
	}
	p.addHost(snapshot)
	p.add(buildInfo, 1, labels{label("goversion", runtime.Version()), label("version", g.Version)})
	return p.filled(), func() { g.pages.Put(p) }, nil
}

var (
	healthStates = labels{
		label("state", string(devicemgr.OK)), label("state", string(devicemgr.Degraded)), label("state", string(devicemgr.Failed)),
	}
	correctable, nonFatal, fatal = label("severity", "correctable"), label("severity", "nonfatal"), label("severity", "fatal")
)

func (p *page) addDevice(d *devicemgr.Device, now time.Time) {
	device := labels{label("address", string(d.Address)), label("id", strconv.Itoa(d.ID))}
	p.add(info, 1, device, label("arch", d.Arch), label("board", d.Board), label("card", d.Card),
		label("driver_version", d.DriverVersion), label("firmware", d.Firmware), label("serial", d.Serial))

	if d.Contact != devicemgr.Unasked { // or else it is neither up nor down
		p.add(up, oneIf(d.Up()), device)
		for _, state := range healthStates {
			p.add(health, oneIf(string(d.Health) == *state.Value), device, state)
		}
	}
	p.addFindings(d.Findings, device)

	if !d.ReadAt.IsZero() {
		p.add(sampleAge, float64(now.Sub(d.ReadAt).Milliseconds())/1e3, device)
	}
	addKnown(p, dieCelsius, d.DieCelsius, device)
	addKnown(p, dieLimit, d.DieLimitCelsius, device)
	addKnown(p, clock, d.ClockHertz, device)
	addKnown(p, utilization, d.Utilization, device)
	addKnown(p, power, d.Watts, device)
	addKnown(p, linkLanes, d.LinkWidth, device)
	addKnown(p, linkErrors, d.Correctable, device, correctable)
	addKnown(p, linkErrors, d.NonFatal, device, nonFatal)
	addKnown(p, linkErrors, d.Fatal, device, fatal)

	if d.Use != driver.Unknown {
		p.add(attached, oneIf(d.Use == driver.Busy), device)
	}
	p.addHolders(&d.Usage, device)
}

// addHolders gives processes that are alike one series. Their pids would make a new one for every worker of a job.
func (p *page) addHolders(usage *driver.Usage, device labels) {
	seen := map[[5]string]bool{}
	for _, h := range usage.Holders {
		if key := [5]string{h.User, h.Command, h.SlurmJob, h.Container, h.PodUID}; !seen[key] {
			seen[key] = true
			p.add(holderInfo, 1, device, label("attached_from", usage.AttachedFrom), label("command", h.Command),
				label("container", h.Container), label("pod_uid", h.PodUID), label("slurm_job", h.SlurmJob), label("user", h.User))
		}
	}
}

func (p *page) addFindings(findings []devicemgr.Finding, whose labels) {
	for _, f := range findings {
		p.add(finding, 1, whose, label("code", string(f.Code)))
	}
}

func (p *page) addCard(c *telemetry.Card) {
	card := labels{label("card", c.Name)}
	addKnown(p, boardCelsius, c.Celsius, card)
	addKnown(p, boardPower, c.Watts, card)
	if c.EnergyJoules != nil {
		p.add(boardEnergy, *c.EnergyJoules, card)
		p.add(boardMeasured, c.MeasuredSeconds, card)
	}
}

func (p *page) addHost(s *telemetry.Snapshot) {
	p.add(hostInfo, 1, labels{label("backend", s.Backend), label("hostname", s.HostName)})
	p.addFindings(s.Findings, nil)
	if s.Expected > 0 {
		p.add(devicesExpected, float64(s.Expected), nil)
	}
	p.add(sampleTime, float64(s.Time.UnixMilli())/1e3, nil)
	p.addSource("bus", &s.Sources.Bus)
	p.addSource("holders", &s.Sources.Holders)
	if s.Sources.SDK != nil {
		p.addSource("sdk", s.Sources.SDK)
	}
}

func (p *page) addSource(name string, s *devicemgr.Source) {
	source := labels{label("source", name)}
	p.add(sourceUp, oneIf(s.Error == ""), source)
	p.add(sourceFailures, float64(s.Failures), source)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
