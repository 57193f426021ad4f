package history

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// minPrefix is the length of the shortest start of a container's id, or of a Kubernetes pod's UID, that names it.
const minPrefix = 6

// Filter chooses job records. The zero value chooses all.
type Filter struct {
	// Period chooses the jobs that ran at any moment of it.
	Period
	// Name is a Slurm job, a pid, a Kubernetes pod's NAME, NAMESPACE/NAME or UID, a container's id, or a record's ID.
	// The first six characters or more of a UID or of a container's id are enough.
	Name string
	// Users chooses the jobs of any of these users.
	Users []string
	// Addresses and IDs choose the jobs that held any of these devices.
	Addresses []driver.Address
	IDs       []int
}

// Matches reports whether the filter chooses a record.
func (f *Filter) Matches(job *telemetry.Job) bool {
	return f.Overlaps(job.Started, endOfJob(job)) && f.matchesUser(string(job.User)) &&
		f.matchesDevices(deviceSet{job.Devices, job.DeviceIDs}) && f.matchesName(job)
}

func (f *Filter) matchesUser(user string) bool {
	return len(f.Users) == 0 || slices.Contains(f.Users, user)
}

// A deviceSet is the devices of a job.
type deviceSet struct {
	Addresses []driver.Address `json:"addresses"`
	IDs       []int            `json:"ids"`
}

func (f *Filter) matchesDevices(held deviceSet) bool {
	return len(f.Addresses)+len(f.IDs) == 0 || intersect(f.Addresses, held.Addresses) || intersect(f.IDs, held.IDs)
}

func intersect[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

func (f *Filter) matchesName(job *telemetry.Job) bool {
	if f.Name == "" || slices.Contains(namesOf(job), f.Name) {
		return true
	}
	return len(f.Name) >= minPrefix &&
		(strings.HasPrefix(string(job.Container), f.Name) || strings.HasPrefix(string(job.PodUID), f.Name))
}

// namesOf returns the names that must be given in full.
func namesOf(job *telemetry.Job) []string {
	names := []string{job.ID}
	for _, pid := range job.PIDs {
		names = append(names, strconv.Itoa(pid))
	}
	if job.SlurmJob != "" {
		names = append(names, string(job.SlurmJob))
	}
	if job.PodName != "" {
		names = append(names, string(job.PodName), string(job.PodNamespace+"/"+job.PodName))
	}
	for _, id := range []telemetry.Text{job.Container, job.PodUID} {
		if id != "" {
			names = append(names, prefixOf(string(id)))
		}
	}
	return names
}

func prefixOf(id string) string { return id[:min(len(id), minPrefix)] }

// endOfJob returns when a job ended or, if it is running, the time up to which its figures count.
func endOfJob(job *telemetry.Job) time.Time {
	var end time.Time
	switch {
	case job.Ended != nil:
		end = *job.Ended
	case job.Progress != nil:
		end = job.Progress.Time
	}
	end = cmp.Or(end, job.Started.Add(time.Duration(job.HeldSeconds*float64(time.Second))))
	if end.Before(job.Started) { // the clock was set back
		return job.Started
	}
	return end
}
