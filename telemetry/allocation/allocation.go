// Package allocation keeps the notes in which a scheduler says which IPUs it has given to a job. They are files in the
// state folder, where an ordinary user cannot write.
package allocation

import (
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Allocation is the IPUs that one job was given on one host. It has either SlurmJob or PodName, unless it is
// anonymous.
type Allocation struct {
	// ID is the same from its beginning to its end, and no other allocation of the host ever has it.
	ID      string           `json:"id"`
	Devices []driver.Address `json:"devices"`

	// User and UID are empty for a Kubernetes pod. User is the uid if that has no name.
	User string `json:"user,omitempty"`
	UID  string `json:"uid,omitempty"`

	SlurmJob     string `json:"slurm_job,omitempty"`
	SlurmAccount string `json:"slurm_account,omitempty"`
	SlurmArray   string `json:"slurm_array,omitempty"` // such as 42420_7
	SlurmName    string `json:"slurm_name,omitempty"`
	// SlurmAlias is the opaque id by which Slurm 26.05 and later name the job's cgroup.
	SlurmAlias string `json:"slurm_alias,omitempty"`
	// SlurmNodes is the number of nodes on which Slurm gave the job IPUs.
	SlurmNodes int `json:"slurm_nodes,omitempty"`

	PodNamespace string `json:"pod_namespace,omitempty"`
	PodName      string `json:"pod_name,omitempty"`

	// Boot is the kernel's name for the boot in which it began. It ends with that boot at the latest.
	Boot  string `json:"boot,omitempty"`
	Began Moment `json:"began"`
	// Ended is zero while it lasts. If EndUnobserved is set, it is only when the job was last known to have the IPUs.
	Ended         Moment `json:"ended,omitzero"`
	EndUnobserved bool   `json:"end_unobserved,omitempty"`
}

// Moment is a time by the host's clock, and in seconds since the boot. Durations come from the second, unless it is 0.
type Moment struct {
	Time    time.Time `json:"time"`
	Seconds float64   `json:"seconds,omitempty"`
}

func (m Moment) after(other Moment) bool {
	if m.Seconds > 0 && other.Seconds > 0 {
		return m.Seconds > other.Seconds
	}
	return m.Time.After(other.Time)
}

// A Scheduler gives IPUs to jobs.
type Scheduler string

// The schedulers that write notes.
const (
	Slurm      Scheduler = "slurm"
	Kubernetes Scheduler = "kubernetes"
)

// Scheduler returns who made the allocation, or "" if it is anonymous.
func (a *Allocation) Scheduler() Scheduler {
	switch {
	case a.SlurmJob != "":
		return Slurm
	case a.PodName != "":
		return Kubernetes
	}
	return ""
}

// Anonymous returns the allocation for a reader who may not know whose it is. It only says which IPUs are taken.
func (a *Allocation) Anonymous() Allocation {
	return Allocation{ID: a.ID, Devices: a.Devices, Boot: a.Boot, Began: a.Began}
}

// Has reports whether the job was given an IPU.
func (a *Allocation) Has(address driver.Address) bool { return slices.Contains(a.Devices, address) }

// HasEnded reports whether the scheduler has taken the IPUs back.
func (a *Allocation) HasEnded() bool { return !a.Ended.Time.IsZero() }

// Owns reports whether a process that holds an IPU is one of the job's. That of another user must be on the job's
// IPUs, so that nobody can bill an account by imitating the name of a job.
func (a *Allocation) Owns(holder *driver.Holder, held driver.Address) bool {
	if a.SlurmJob != "" {
		hasName := holder.SlurmJob != "" && (holder.SlurmJob == a.SlurmJob || holder.SlurmJob == a.SlurmAlias)
		return hasName && (a.Has(held) || a.UID != "" && a.UID == holder.UID)
	}
	if a.PodName == "" || !a.Has(held) {
		return false
	}
	if holder.PodName == "" { // The kubelet's folders, which name a holder's Kubernetes pod, may be closed.
		return holder.PodUID != "" && !a.HasEnded()
	}
	return holder.PodName == a.PodName && holder.PodNamespace == a.PodNamespace
}
