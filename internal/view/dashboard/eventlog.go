package dashboard

import (
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// An event is a telemetry.Event with the host on which it happened.
type event struct {
	telemetry.Event
	host   string
	ids    []int  // more than one if a job attached to several IPUs at once, or detached from them
	jobs   string // the filter's words for the jobs that it affected, and for its other IPUs
	number int    // unique in its log
	offset int64  // in a replay, the file offset of the snapshot that shows it

	ipus   []telemetry.IPU // those of ids
	pids   []int           // of the processes that attached or detached
	isEcho bool            // another host of the IPU-POD has told of it, so only the page of its own host lists it
}

// sameStep reports whether two events of one time are the attach or the detach of one job.
func (e *event) sameStep(other *event) bool {
	if e.Kind != telemetry.Attached && e.Kind != telemetry.Detached || e.Kind != other.Kind || e.host != other.host {
		return false
	}
	if len(e.Holders) == 0 || len(other.Holders) == 0 || e.Partition != other.Partition {
		return false
	}
	return accounting.JobOf(&e.Holders[0]) == accounting.JobOf(&other.Holders[0])
}

// join makes another event of the same step a part of this one.
func (e *event) join(other *event) {
	const more = " and more of its job"
	if !slices.Contains(e.ipus, other.ipus[0]) {
		e.ipus = append(slices.Clip(e.ipus), other.ipus[0])
		e.ids = append(slices.Clip(e.ids), other.ID)
		e.jobs += string(other.Address) + " " + other.Serial + " "
	}
	if !slices.Contains(e.pids, other.pids[0]) {
		e.pids = append(slices.Clip(e.pids), other.pids[0])
	}
	if !strings.Contains(e.jobs, other.jobs) {
		e.jobs += other.jobs
	}
	if other.Holders[0].PID != e.Holders[0].PID && !strings.HasSuffix(e.Message, more) {
		e.Message += more
	}
}

// An eventLog holds the latest events. They are in time order, or in a replay, in the order of the file.
type eventLog struct {
	list      []event
	total     int
	hasEchoes bool
}

func (l *eventLog) add(e event) {
	at := len(l.list)
	for at > 0 && l.list[at-1].Time.After(e.Time) {
		at--
	}
	l.insert(at, e)
}

func (l *eventLog) insert(at int, e event) {
	e.ipus = []telemetry.IPU{{Address: e.Address, Serial: e.Serial}}
	if len(e.Holders) > 0 && e.Kind != telemetry.HealthChanged {
		e.pids = []int{e.Holders[0].PID}
	}
	l.markEchoes(&e)
	for i := at - 1; i >= 0 && l.list[i].Time.Equal(e.Time); i-- {
		if l.list[i].sameStep(&e) {
			l.list[i].join(&e)
			return
		}
	}
	l.total++
	e.number = l.total
	e.ids = []int{e.ID}
	e.Message = strings.Clone(driver.Printable(e.Message)) // Printable also limits the length
	l.list = slices.Insert(l.list, at, e)
	l.list = l.list[max(len(l.list)-maxEvents, 0):]
}

// markEchoes marks a new event if another host has told of the same. If the new one is that of the holder's own host,
// it marks the others.
func (l *eventLog) markEchoes(e *event) {
	if !e.mayBeShared() {
		return
	}
	for i := len(l.list) - 1; i >= 0 && e.Time.Sub(l.list[i].Time) <= telemetry.MaxLag; i-- {
		other := &l.list[i]
		if other.isEcho || !e.tellsOfSame(other) {
			continue
		}
		l.hasEchoes = true
		if !e.hasOwnHolder() || e.Kind == telemetry.HealthChanged {
			e.isEcho = true
		} else if !other.hasOwnHolder() {
			other.isEcho = true
		}
	}
}

// mayBeShared reports whether each host of an IPU-POD would see the event. A reset or a drain is one host's act.
func (e *event) mayBeShared() bool {
	switch e.Kind {
	case telemetry.Attached, telemetry.Detached, telemetry.CardChanged:
		return e.Address.Remote()
	case telemetry.HealthChanged:
		isOfMachine := func(f devicemgr.Finding) bool { return f.Machine != "" }
		isDrain := func(f devicemgr.Finding) bool { return f.Code == devicemgr.Drained }
		return (e.Address.Remote() || slices.ContainsFunc(e.Findings, isOfMachine)) && !slices.ContainsFunc(e.Findings, isDrain)
	}
	return e.Kind == telemetry.PartitionChanged
}

func (e *event) tellsOfSame(other *event) bool {
	if e.host == other.host || e.Kind != other.Kind || e.Time.Sub(other.Time).Abs() > telemetry.MaxLag {
		return false
	}
	if e.Address == "" {
		return e.Message == other.Message
	}
	sameCode := func(a, b devicemgr.Finding) bool { return a.Code == b.Code }
	isOtherProcess := len(e.pids) > 0 && len(other.pids) > 0 && !slices.Contains(other.pids, e.pids[0])
	return slices.ContainsFunc(other.ipus, e.ipus[0].Is) && slices.EqualFunc(e.Findings, other.Findings, sameCode) && !isOtherProcess
}

func (e *event) hasOwnHolder() bool { return len(e.Holders) > 0 && !e.Holders[0].Foreign }
