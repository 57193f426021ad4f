package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

const (
	// slowAfter is how much longer than the interval a host may take. One with a hung device needs a second.
	slowAfter = 2 * time.Second
	// staleAfter is the age from which a device's values are marked. The SDK's are older than the rest as a rule.
	staleAfter = devicemgr.InventoryPeriod + 2*time.Second

	maxEvents = 10_000
	maxHosts  = 4096

	contactChanged telemetry.EventKind = "contact"
)

// A fleet is all that the dashboard has learnt of its hosts.
type fleet struct {
	hosts      []*host
	events     eventLog
	began, now time.Time
}

// A host is the last snapshot of one, and what the earlier ones add to it.
type host struct {
	name     string
	snapshot *telemetry.Snapshot // nil until it first answers
	heard    time.Time           // when that came, by our clock
	interval time.Duration       // at which more are due
	took     time.Duration
	err      error // why the last question got no answer

	times   []time.Time // of the history's points
	overall history     // the total power, the mean utilisation and the hottest die
	peaks   point       // the highest of any device so far, which sparklines share as their scale
	tracks  map[driver.Address]*track
	jobs    telemetry.JobTracker
}

func newFleet(names []string, interval time.Duration, now time.Time) *fleet {
	f := &fleet{began: now, now: now}
	for _, name := range names {
		f.hosts = append(f.hosts, &host{name: name, heard: now, interval: interval})
	}
	return f
}

// hear takes in the answer of a live host.
func (f *fleet) hear(answer Answer) {
	h := f.hosts[answer.Host]
	if (h.err == nil) != (answer.Err == nil) {
		change := telemetry.Event{Time: f.now, Kind: contactChanged, Health: devicemgr.OK, Message: "it answers"}
		if answer.Err != nil {
			change.Health = devicemgr.Failed
			change.Message = "unreachable: " + answer.Err.Error()
		}
		f.events.add(h.name, change)
	}
	h.err = answer.Err
	h.took = answer.Took
	s := answer.Snapshot
	if s == nil || h.snapshot != nil && s.Time.Equal(h.snapshot.Time) { // one that repeats itself grows old
		return
	}
	h.name = cmp.Or(h.name, s.HostName)
	if h.snapshot != nil {
		f.events.add(h.name, telemetry.Events(h.snapshot, s)...)
	}
	h.advance(s, f.now)
}

// replay takes in the next snapshot of a recording. Where the hosts' clocks differ, the present is the foremost's.
func (f *fleet) replay(s *telemetry.Snapshot) {
	h := f.host(s.HostName)
	if h == nil && len(f.hosts) == maxHosts {
		return
	}
	if h == nil {
		h = &host{name: s.HostName}
		f.hosts = append(f.hosts, h)
		slices.SortFunc(f.hosts, func(a, b *host) int { return cmp.Compare(a.name, b.name) })
	} else {
		h.interval = s.Time.Sub(h.snapshot.Time)
	}
	if len(f.hosts) == 1 || s.Time.After(f.now) || h.interval < 0 {
		f.now = s.Time
	}
	h.interval = h.interval.Abs()
	h.advance(s, f.now)
}

func (f *fleet) host(name string) *host {
	if i := slices.IndexFunc(f.hosts, func(h *host) bool { return h.name == name }); i >= 0 {
		return f.hosts[i]
	}
	return nil
}

// clone returns a copy that later answers leave as it is.
func (f *fleet) clone() *fleet {
	frozen := &fleet{began: f.began, now: f.now, events: f.events}
	frozen.events.list = slices.Clone(f.events.list)
	for _, h := range f.hosts {
		c := *h
		c.times = slices.Clone(h.times)
		c.overall = slices.Clone(h.overall)
		c.tracks = maps.Clone(h.tracks)
		for address, t := range c.tracks {
			c.tracks[address] = &track{history: slices.Clone(t.history), answered: t.answered}
		}
		frozen.hosts = append(frozen.hosts, &c)
	}
	return frozen
}

func (h *host) advance(s *telemetry.Snapshot, now time.Time) {
	if h.tracks == nil {
		h.tracks = map[driver.Address]*track{}
		h.peaks = noPoint
	}
	for i := range s.Devices {
		d := &s.Devices[i]
		if h.tracks[d.Address] == nil {
			h.tracks[d.Address] = &track{}
		}
		if d.Contact == devicemgr.Answering {
			h.tracks[d.Address].answered = cmp.Or(d.ReadAt, s.Time)
		}
	}
	if len(h.tracks) > len(s.Devices) {
		maps.DeleteFunc(h.tracks, func(address driver.Address, _ *track) bool { return deviceAt(s, address) == nil })
	}
	h.extendHistory(s)
	h.jobs.Observe(s)
	h.snapshot = s
	h.heard = now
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
func (h *host) late(now time.Time) bool { return now.Sub(h.heard) > h.interval+slowAfter }

// current reports whether the snapshot can be taken for the present.
func (h *host) current(now time.Time) bool { return h.snapshot != nil && h.err == nil && !h.late(now) }

// staleness returns the age of a device's values, or 0 if that is not worth a mention.
func (h *host) staleness(d *devicemgr.Device, now time.Time) time.Duration {
	answered := h.tracks[d.Address].answered
	age := h.snapshot.Time.Sub(answered)
	switch {
	case !h.current(now) && answered.IsZero():
		return now.Sub(h.heard)
	case !h.current(now):
		return max(age, 0) + now.Sub(h.heard)
	case !answered.IsZero() && (age > staleAfter+sdkTime(h.snapshot) || d.Contact != devicemgr.Answering):
		return age
	}
	return 0
}

// sdkTime is how long the host's SDK takes to answer. Its values get that much older before the next ones come.
func sdkTime(s *telemetry.Snapshot) time.Duration {
	if s.Sources.SDK == nil {
		return 0
	}
	return time.Duration(s.Sources.SDK.Seconds * float64(time.Second))
}

// An event is one of telemetry's, on a host.
type event struct {
	telemetry.Event
	host   string
	number int   // tells it from all others
	offset int64 // in a replay, of the snapshot that shows it
}

// An eventLog holds the latest events, in time order unless they are of a replay.
type eventLog struct {
	list  []event
	total int
}

func (l *eventLog) add(host string, events ...telemetry.Event) {
	for _, e := range events {
		at := len(l.list)
		for at > 0 && l.list[at-1].Time.After(e.Time) {
			at--
		}
		l.insert(at, event{Event: e, host: host})
	}
}

func (l *eventLog) insert(at int, e event) {
	l.total++
	e.number = l.total
	e.Message = strings.Clone(driver.Printable(e.Message)) // for its bound on the length
	l.list = slices.Insert(l.list, at, e)
	l.list = l.list[max(len(l.list)-maxEvents, 0):]
}
