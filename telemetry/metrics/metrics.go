// Package metrics is the Prometheus view of a telemetry.Snapshot. docs/metrics.md lists what it gives.
package metrics

import (
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	dto "github.com/prometheus/client_model/go"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Gatherer gives a host's metrics. It is a prometheus.TransactionalGatherer, for promhttp.HandlerForTransactional.
type Gatherer struct {
	// Snapshot is called once for each scrape.
	Snapshot func() (*telemetry.Snapshot, error)
	// Version is that of the program, for gc_exporter_build_info.
	Version string

	spare atomic.Pointer[page]
}

// Gather returns the metrics of one snapshot. They are valid until done is called.
func (g *Gatherer) Gather() (families []*dto.MetricFamily, done func(), err error) {
	snapshot, err := g.Snapshot()
	if err != nil {
		return nil, func() {}, err
	}
	p := g.spare.Swap(nil)
	if p == nil {
		p = newPage()
	}
	p.clear()
	now := time.Now()
	for i := range snapshot.Devices {
		p.addDevice(&snapshot.Devices[i], &snapshot.Resets, now)
	}
	for i := range snapshot.Cards {
		p.addCard(&snapshot.Cards[i])
	}
	p.addHost(snapshot)
	p.add(buildInfo, 1, labels{p.label("goversion", runtime.Version()), p.label("version", g.Version)})
	return p.filled(), func() { g.spare.Store(p) }, nil
}

// Labels that every device has alike.
var (
	healthStates = fixedEach("state", devicemgr.OK, devicemgr.Degraded, devicemgr.Failed)
	resetResults = fixedEach("result", resetlog.Outcomes...)
	correctable  = fixed("severity", "correctable")
	nonFatal     = fixed("severity", "nonfatal")
	fatal        = fixed("severity", "fatal")
)

func (p *page) addDevice(d *devicemgr.Device, log *resetlog.Summary, now time.Time) {
	device := labels{p.label("address", string(d.Address)), p.label("id", strconv.Itoa(d.ID))}
	p.add(info, 1, device, p.label("arch", d.Arch), p.label("board", d.Board), p.label("card", d.Card),
		p.label("driver_version", d.DriverVersion), p.label("firmware", d.Firmware), p.label("serial", d.Serial))

	asked := d.Contact != devicemgr.Unasked
	if asked { // or else it is neither up nor down
		p.add(up, oneIf(d.Up()), device)
	}
	if asked || d.Health != devicemgr.OK {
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
	addKnown(p, hostLinkErrors, d.HostLinkCorrectable, device, correctable)

	if d.Use != driver.Unknown {
		p.add(attached, oneIf(d.Use == driver.Busy), device)
	}
	p.addHolders(&d.Usage, device)

	if log.Error == "" { // with its zeros, without which increase() would miss the first reset
		for _, result := range resetResults {
			p.add(resets, float64(log.Count(d.Address, resetlog.Result(*result.Value))), device, result)
		}
	}
}

// addHolders gives processes that are alike one series. Their pids would make a new one for every worker of a job.
func (p *page) addHolders(usage *driver.Usage, device labels) {
	seen := map[[5]string]bool{}
	for _, h := range usage.Holders {
		if key := [5]string{h.User, h.Command, h.SlurmJob, h.Container, h.PodUID}; !seen[key] {
			seen[key] = true
			p.add(holderInfo, 1, device, p.label("attached_from", usage.AttachedFrom), p.label("command", h.Command),
				p.label("container", h.Container), p.label("pod_uid", h.PodUID), p.label("slurm_job", h.SlurmJob),
				p.label("user", h.User))
		}
	}
}

func (p *page) addFindings(findings []devicemgr.Finding, whose labels) {
	for _, f := range findings {
		p.add(finding, 1, whose, p.label("code", string(f.Code)))
	}
}

func (p *page) addCard(c *telemetry.Card) {
	card := labels{p.label("card", c.Name)}
	addKnown(p, boardCelsius, c.Celsius, card)
	addKnown(p, boardPower, c.Watts, card)
	if c.EnergyJoules != nil {
		p.add(boardEnergy, *c.EnergyJoules, card)
		p.add(boardMeasured, c.MeasuredSeconds, card)
	}
}

func (p *page) addHost(s *telemetry.Snapshot) {
	p.add(hostInfo, 1, labels{p.label("backend", s.Backend), p.label("hostname", s.HostName)})
	p.addFindings(s.Findings, nil)
	if s.Expected > 0 {
		p.add(devicesExpected, float64(s.Expected), nil)
	}
	p.add(sampleTime, float64(s.Time.UnixMilli())/1e3, nil)
	p.add(sourceUp, oneIf(s.Resets.Error == ""), labels{p.label("source", "reset-log")})
	p.addSource("bus", &s.Sources.Bus)
	p.addSource("holders", &s.Sources.Holders)
	if s.Sources.SDK != nil {
		p.addSource("sdk", s.Sources.SDK)
	}
}

func (p *page) addSource(name string, s *devicemgr.Source) {
	source := labels{p.label("source", name)}
	p.add(sourceUp, oneIf(s.Error == ""), source)
	p.add(sourceFailures, float64(s.Failures), source)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
