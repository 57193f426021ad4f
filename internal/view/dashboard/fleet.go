package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// slowAfter is how long after its interval a host may answer before it is called slow. A host with a hung device
	// takes one second.
	slowAfter = 2 * time.Second
	// staleAfter is the age from which a device's values are marked as old. It allows for the SDK's values, which are
	// read less often than the rest.
	staleAfter = devicemgr.InventoryPeriod + 2*time.Second

	maxEvents = 10_000
	maxHosts  = 4096

	contactChanged telemetry.EventKind = "contact"
)

// A fleet is the state of all the hosts that the dashboard watches.
type fleet struct {
	hosts      []*host
	events     eventLog
	finished   []accounting.Job // the latest records that are finished, oldest first; each has its host's name here
	began, now time.Time
	// seriesFrom is the time back to which the hosts' series have been filled.
	seriesFrom time.Time
}

// A host is one host's latest snapshot, with the series and the jobs that its earlier snapshots gave.
type host struct {
	name       string
	snapshot   *telemetry.Snapshot // nil until it first answers
	receivedAt time.Time           // when the snapshot arrived, by our clock
	interval   time.Duration       // the expected time between snapshots
	took       time.Duration
	err        error // why the last request failed

	cell   time.Duration // the time that one cell of a sparkline stands for
	past   seriesSet
	readAt map[driver.Address]time.Time // when each device's last values were read
	jobs   accounting.Tracker
}

func newFleet(names []string, interval time.Duration, now time.Time) *fleet {
	f := &fleet{began: now, now: now, seriesFrom: now}
	for _, name := range names {
		h := &host{name: name, receivedAt: now, interval: interval, cell: max(interval, time.Second)}
		h.past.pace.Stated = interval
		f.hosts = append(f.hosts, h)
	}
	return f
}

// addAnswer updates a live host with its answer.
func (f *fleet) addAnswer(answer Answer) {
	h := f.hosts[answer.Host]
	if (h.err == nil) != (answer.Err == nil) {
		change := telemetry.Event{Time: f.now, Kind: contactChanged, Health: devicemgr.OK, Message: "reachable again"}
		if answer.Err != nil {
			change.Health = devicemgr.Failed
			change.Message = "unreachable: " + answer.Err.Error()
		}
		f.events.add(event{Event: change, host: h.name, jobs: affectedJobs(&change, &h.jobs, h.snapshot)})
	}
	h.err = answer.Err
	h.took = answer.Took
	s := answer.Snapshot
	if s == nil || h.snapshot != nil && s.Time.Equal(h.snapshot.Time) { // a repeated snapshot does not count as fresh
		return
	}
	h.name = cmp.Or(h.name, s.HostName)
	before := h.snapshot
	f.addSnapshot(h, s)
	if before == nil {
		return
	}
	for _, e := range telemetry.Events(before, s, h.jobs.Pace) {
		f.events.add(event{Event: e, host: h.name, jobs: affectedJobs(&e, &h.jobs, before, s)})
	}
}

// addRecorded updates a host with the next snapshot of a recording. If the hosts' clocks differ, the one that is
// furthest ahead gives the current time.
func (f *fleet) addRecorded(s *telemetry.Snapshot) {
	h := f.host(s.HostName)
	if h == nil && len(f.hosts) == maxHosts {
		return
	}
	if h == nil {
		h = &host{name: s.HostName, cell: time.Minute}
		f.hosts = append(f.hosts, h)
		slices.SortFunc(f.hosts, func(a, b *host) int { return cmp.Compare(a.name, b.name) })
	} else {
		h.interval = s.Time.Sub(h.snapshot.Time)
	}
	if len(f.hosts) == 1 || s.Time.After(f.now) || h.interval < 0 {
		f.now = s.Time
	}
	h.interval = h.interval.Abs()
	if h.interval > 0 {
		h.cell = min(h.cell, max(h.interval.Round(time.Second), time.Second))
	}
	f.addSnapshot(h, s)
}

func (f *fleet) host(name string) *host {
	if i := slices.IndexFunc(f.hosts, func(h *host) bool { return h.name == name }); i >= 0 {
		return f.hosts[i]
	}
	return nil
}

// clone returns a copy that later answers do not change.
func (f *fleet) clone() *fleet {
	frozen := &fleet{began: f.began, now: f.now, events: f.events, finished: slices.Clone(f.finished)}
	frozen.events.list = slices.Clone(f.events.list)
	for _, h := range f.hosts {
		c := *h
		c.past = h.past.clone()
		c.readAt = maps.Clone(h.readAt)
		frozen.hosts = append(frozen.hosts, &c)
	}
	return frozen
}

func (f *fleet) addSnapshot(h *host, s *telemetry.Snapshot) {
	h.noteReads(s)
	h.jobs.Pace = h.past.add(s)
	f.addFinished(h, h.jobs.Observe(s))
	h.snapshot = s
	h.receivedAt = f.now
	if f.now.Before(f.seriesFrom) {
		f.seriesFrom = f.now
	}
}

func (h *host) noteReads(s *telemetry.Snapshot) {
	if h.readAt == nil {
		h.readAt = map[driver.Address]time.Time{}
	}
	for i := range s.Devices {
		if d := &s.Devices[i]; d.Contact == devicemgr.Answering {
			h.readAt[d.Address] = cmp.Or(d.ReadAt, s.Time)
		}
	}
	if len(h.readAt) > len(s.Devices) {
		maps.DeleteFunc(h.readAt, func(address driver.Address, _ time.Time) bool { return deviceAt(s, address) == nil })
	}
}

func deviceAt(s *telemetry.Snapshot, address driver.Address) *devicemgr.Device {
	for i := range s.Devices {
		if s.Devices[i].Address == address {
			return &s.Devices[i]
		}
	}
	return nil
}

func (h *host) devices() []devicemgr.Device {
	if h.snapshot == nil {
		return nil
	}
	return h.snapshot.Devices
}

// late reports whether an answer is overdue.
func (h *host) late(now time.Time) bool { return now.Sub(h.receivedAt) > h.interval+slowAfter }

// current reports whether the snapshot is recent enough to describe the host now.
func (h *host) current(now time.Time) bool { return h.snapshot != nil && h.err == nil && !h.late(now) }

// staleness returns the age of a device's values, or 0 if they are as fresh as expected.
func (h *host) staleness(d *devicemgr.Device, now time.Time) time.Duration {
	answered := h.readAt[d.Address]
	age := h.snapshot.Time.Sub(answered)
	switch {
	case !h.current(now) && answered.IsZero():
		return now.Sub(h.receivedAt)
	case !h.current(now):
		return max(age, 0) + now.Sub(h.receivedAt)
	case !answered.IsZero() && (age > staleAfter+sdkTime(h.snapshot) || d.Contact != devicemgr.Answering):
		return age
	}
	return 0
}

// sdkTime returns how long the host's SDK takes to answer, and how long it rests if it is paced. Its values age by that
// much more before they are replaced.
func sdkTime(s *telemetry.Snapshot) time.Duration {
	if s.Sources.SDK == nil {
		return 0
	}
	answering := time.Duration(s.Sources.SDK.Seconds * float64(time.Second))
	if s.Sources.SDK.PacedSeconds > 0 {
		return answering + s.Sources.SDK.Period()
	}
	return answering
}
