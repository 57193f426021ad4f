package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/telemetry/allocation"
)

// holderFor returns what stands for an allocation in the columns of a holder. It has no pid, and the job's name in
// place of a command.
func holderFor(a *allocation.Allocation) driver.Holder {
	return driver.Holder{
		User: a.User, UID: a.UID, Command: a.SlurmName, SlurmJob: a.SlurmJob,
		PodNamespace: a.PodNamespace, PodName: a.PodName,
	}
}

// beginningOf returns when an allocation began, by the snapshot's clock. It is zero if that is not known.
func beginningOf(s *telemetry.Snapshot, a *allocation.Allocation) time.Time {
	age, known := s.AgeOf(a)
	if !known {
		return time.Time{}
	}
	return s.Time.Add(-age)
}

// describeAllocation says whose an allocation is, and how many of its IPUs are not open.
func describeAllocation(s *telemetry.Snapshot, a *allocation.Allocation) line {
	text := line{plain.Of("allocated to " + fields.Allocation(s, a))}
	if ids := s.UnopenedOf(a); len(ids) > 0 {
		text = append(text, plain.Of("  "), unopenedMark.With(fmt.Sprintf("%d of its %d unopened", len(ids), len(a.Devices))))
	}
	return text
}

// waitingJobs returns the jobs that have been given IPUs and hold none, and adds them to byKey. It also counts the
// unopened IPUs of the jobs that byKey has already.
func waitingJobs(hosts []*host, records []accounting.Job, now time.Time, byKey map[jobKey]*job) []*job {
	byName := make(map[string]*host, len(hosts))
	for _, h := range hosts {
		byName[h.name] = h
	}
	var jobs []*job
	for i := range records {
		record := &records[i]
		h := byName[record.Host]
		if !record.IsOpen() || !record.IsAllocation() || record.Ended != nil || h.snapshot == nil {
			continue
		}
		key := keyOf(record)
		j := byKey[key]
		if j == nil {
			j = &job{key: key, first: firstOf(record), heldSeconds: record.AllocatedSeconds(), worstHealth: devicemgr.OK}
			byKey[key] = j
			jobs = append(jobs, j)
		}
		j.addAllocated(h, record.AllocatedDevices, h.current(now))
	}
	return jobs
}

// addAllocated adds the IPUs that the job has been given on a host.
func (j *job) addAllocated(h *host, given []driver.Address, current bool) {
	if !slices.Contains(j.hosts, h.name) {
		j.hosts = append(j.hosts, h.name)
	}
	j.stale = j.stale || !current
	for i := range h.devices() {
		d := &h.snapshot.Devices[i]
		if !slices.Contains(given, d.Address) {
			continue
		}
		j.noteHealth(d.Health)
		if current && h.snapshot.Unopened(d) != nil {
			j.unopened++
		}
	}
}

// firstOf returns a record's first process. If it had none, the job's name stands for the command.
func firstOf(record *accounting.Job) driver.Holder {
	first := record.FirstHolder()
	first.Command = cmp.Or(first.Command, string(record.SlurmName))
	return first
}
