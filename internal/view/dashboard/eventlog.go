package dashboard

import (
	"slices"
	"strings"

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
	if !slices.Contains(e.ids, other.ID) {
		e.ids = append(slices.Clip(e.ids), other.ID)
		e.jobs += string(other.Address) + " " + other.Serial + " "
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
	list  []event
	total int
}

func (l *eventLog) add(e event) {
	at := len(l.list)
	for at > 0 && l.list[at-1].Time.After(e.Time) {
		at--
	}
	l.insert(at, e)
}

func (l *eventLog) insert(at int, e event) {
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
