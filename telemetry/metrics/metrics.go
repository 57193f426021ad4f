// Package metrics turns a telemetry.Snapshot into Prometheus metrics. docs/metrics.md lists them.
package metrics

import (
	"cmp"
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

var processStart = time.Now()

// Gatherer gives a host's metrics. It is a prometheus.TransactionalGatherer, for promhttp.HandlerForTransactional.
type Gatherer struct {
	// Snapshot is called once for each scrape.
	Snapshot func() (*telemetry.Snapshot, error)
	// Version is that of the program, for gc_exporter_build_info.
	Version string

	spare atomic.Pointer[page] // left by the last scrape, for the next one to reuse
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
		p.addDevice(&snapshot.Devices[i], snapshot, now)
	}
	for i := range snapshot.Cards {
		p.addCard(&snapshot.Cards[i])
	}
	p.addHost(snapshot)
	p.add(buildInfo, 1, labels{p.label("goversion", runtime.Version()), p.label("version", g.Version)})
	p.add(startTime, float64(processStart.UnixMilli())/1e3, nil)
	return p.nonEmptyFamilies(), func() { g.spare.Store(p) }, nil
}

func (p *page) addDevice(d *devicemgr.Device, s *telemetry.Snapshot, now time.Time) {
	device := labels{p.label("address", string(d.Address)), p.label("id", strconv.Itoa(d.ID))}
	if s.AllPartitions {
		device = append(device, p.label("partition", d.Partition))
	}
	p.add(info, 1, device, p.label("arch", d.Arch), p.label("board", d.Board), p.label("card", d.Card),
		p.label("driver_version", d.DriverVersion), p.label("firmware", d.Firmware), p.label("serial", d.Serial))

	p.addHealth(d, device)
	machine, _, _ := d.Address.Fabric()
	for _, f := range d.Findings {
		p.addFinding(f.Code, machine, device)
	}
	addIfKnown(p, recentFailures, d.RecentFailures, device)
	p.addReadings(d, device, now)
	p.addUsage(d, s, device)
	p.addAllocation(d, s, device)
	p.addResets(&s.Resets, d.Address, device)
}

func (p *page) addHealth(d *devicemgr.Device, device labels) {
	// A device that was not asked is neither up nor down, and there is no evidence that it is healthy.
	asked := d.Contact != devicemgr.Unasked
	if asked {
		p.add(up, oneIf(d.Up()), device)
	}
	if asked || d.Health != devicemgr.OK {
		for _, state := range []devicemgr.Health{devicemgr.OK, devicemgr.Degraded, devicemgr.Failed} {
			p.add(health, oneIf(d.Health == state), device, p.label("state", string(state)))
		}
	}
}

func (p *page) addReadings(d *devicemgr.Device, device labels, now time.Time) {
	if !d.ReadAt.IsZero() {
		p.add(sampleAge, float64(now.Sub(d.ReadAt).Milliseconds())/1e3, device)
	}
	addIfKnown(p, dieCelsius, d.DieCelsius, device)
	addIfKnown(p, dieLimit, d.DieLimitCelsius, device)
	addIfKnown(p, clock, d.ClockHertz, device)
	addIfKnown(p, utilization, d.Utilization, device)
	addIfKnown(p, power, d.Watts, device)
	addIfKnown(p, linkLanes, d.LinkWidth, device)
	addIfKnown(p, pcieErrors, d.Correctable, device, p.label("severity", "correctable"))
	addIfKnown(p, pcieErrors, d.NonFatal, device, p.label("severity", "nonfatal"))
	addIfKnown(p, pcieErrors, d.Fatal, device, p.label("severity", "fatal"))
	addIfKnown(p, linkErrors, d.LinkCorrectable, device, p.label("severity", "correctable"))
	addIfKnown(p, hostLinkErrors, d.HostLinkCorrectable, device, p.label("severity", "correctable"))
	for _, size := range sizes {
		text, isGiven := d.Attributes[size.attribute]
		if !isGiven {
			continue
		}
		if bytes, err := strconv.ParseUint(text, 10, 64); err == nil {
			p.add(size.metric, float64(bytes), device)
		}
	}
}

// addResets adds counts of zero too. Without them, increase() would miss a device's first reset.
func (p *page) addResets(log *resetlog.Summary, address driver.Address, device labels) {
	if log.Error != "" {
		return
	}
	for _, result := range resetlog.Outcomes {
		count := log.Count(address, result)
		p.add(resets, float64(count), device, p.label("result", string(result)))
	}
}

// addUsage adds one series for all holders with the same labels. A pid label would add one for every worker of a job.
func (p *page) addUsage(d *devicemgr.Device, s *telemetry.Snapshot, device labels) {
	usage := &d.Usage
	if usage.Use != driver.Unknown {
		p.add(attached, oneIf(usage.Use == driver.Busy), device)
	}
	if len(usage.Holders) > 0 && !usage.Holders[0].Since.IsZero() {
		p.add(attachedSince, float64(usage.Holders[0].Since.UnixMilli())/1e3, device)
	}
	if usage.Reason == telemetry.HiddenReason {
		p.add(holderHidden, 1, device)
	}
	seen := map[[7]string]bool{}
	holders := usage.Holders
	if len(holders) == 0 && usage.AttachedFrom != "" && usage.Reason != telemetry.HiddenReason {
		holders = []driver.Holder{{}} // The SDK names only the host, and the usage rules must still count the time.
	}
	for _, h := range holders {
		account := ""
		if a := s.OwnerOf(&h, d.Address); a != nil {
			account = a.SlurmAccount
			h.SlurmJob = cmp.Or(a.SlurmJob, h.SlurmJob) // The holder may have only the job's opaque id.
			h.PodNamespace = cmp.Or(a.PodNamespace, h.PodNamespace)
			h.PodName = cmp.Or(a.PodName, h.PodName)
		}
		key := [7]string{h.User, h.Command, h.SlurmJob, h.Container, h.PodUID, h.PodNamespace, h.PodName}
		if seen[key] {
			continue
		}
		seen[key] = true
		p.add(holderInfo, 1, device, p.label("attached_from", usage.AttachedFrom), p.label("command", h.Command),
			p.label("container", h.Container), p.label("pod_name", h.PodName), p.label("pod_namespace", h.PodNamespace),
			p.label("pod_uid", h.PodUID), p.label("slurm_account", account), p.label("slurm_job", h.SlurmJob),
			p.label("user", h.User))
	}
}

// addAllocation leaves out the job's name, which its user chooses freely.
func (p *page) addAllocation(d *devicemgr.Device, s *telemetry.Snapshot, device labels) {
	a := s.AllocationOf(d.Address)
	p.add(allocated, oneIf(a != nil), device)
	if a == nil {
		return
	}
	if d.Use != driver.Unknown {
		p.add(unopened, oneIf(s.Unopened(d) != nil), device)
	}
	if age, known := s.AgeOf(a); known {
		p.add(allocationAge, age.Seconds(), device)
	}
	if a.Scheduler() != "" {
		p.add(allocationInfo, 1, device, p.label("pod_name", a.PodName), p.label("pod_namespace", a.PodNamespace),
			p.label("slurm_account", a.SlurmAccount), p.label("slurm_job", a.SlurmJob), p.label("user", a.User))
	}
}

// addFinding labels a finding with the machine of an IPU-POD that it is about, if any.
func (p *page) addFinding(code devicemgr.Code, machine string, subject labels) {
	if machine == "" {
		p.add(finding, 1, subject, p.label("code", string(code)))
	} else {
		p.add(finding, 1, subject, p.label("code", string(code)), p.label("machine", machine))
	}
}

func (p *page) addCard(c *telemetry.Card) {
	card := labels{p.label("card", c.Name)}
	addIfKnown(p, boardCelsius, c.Celsius, card)
	addIfKnown(p, boardPower, c.Watts, card)
	if c.EnergyJoules != nil {
		p.add(boardEnergy, *c.EnergyJoules, card)
		p.add(boardMeasured, c.MeasuredSeconds, card)
	}
}

func (p *page) addHost(s *telemetry.Snapshot) {
	p.add(hostInfo, 1, labels{p.label("backend", s.Backend), p.label("hostname", s.HostName)})
	for _, f := range s.Findings {
		p.addFinding(f.Code, f.Machine, nil)
	}
	if s.Expected > 0 {
		p.add(devicesExpected, float64(s.Expected), nil)
	}
	p.add(sampleTime, float64(s.Time.UnixMilli())/1e3, nil)
	p.add(sourceUp, oneIf(s.Resets.Error == ""), labels{p.label("source", "reset-log")})
	p.addSource("bus", &s.Sources.Bus)
	p.addSource("holders", &s.Sources.Holders)
	if s.Sources.SDK != nil {
		p.addSource("sdk", s.Sources.SDK)
		p.add(sdkPeriod, s.Sources.SDK.Period().Seconds(), nil)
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
