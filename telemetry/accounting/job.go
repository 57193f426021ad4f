// Package accounting works out what each job has used, from a series of snapshots. A Tracker follows one host, and
// gives a Job for each record.
package accounting

import (
	"cmp"
	"encoding/json"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// JobsVersion is the version of the format of job records. Keys may be added within a version.
const JobsVersion = 1

// Job is the record of what one job used on one host. Its slices are shared between readers: do not change them.
//
// A job that holds no IPU for over a minute, such as a Slurm job between two steps, gets a new record when it attaches
// again, and what a scheduler allocated to it has a record too. MergeJobs joins such records.
type Job struct {
	// ID names this record, and stays the same from the job's first sample to its last. Of two records with one ID,
	// the later replaces the earlier.
	ID   string `json:"id"`
	Host string `json:"host"`
	// Hosts are all of the job's. There are several only if JoinHosts has made the record, and Host is then the first.
	Hosts     []string `json:"hosts,omitempty"`
	Simulated bool     `json:"simulated,omitempty"`
	Kind      JobKind  `json:"kind"`

	// All processes of a job have one user. Command is that of the first that was seen.
	User         Text  `json:"user"`
	UID          Text  `json:"uid,omitempty"`
	Command      Text  `json:"command"`
	PIDs         []int `json:"pids"` // the first 64 processes that held an IPU
	SlurmJob     Text  `json:"slurm_job"`
	Container    Text  `json:"container"`
	PodUID       Text  `json:"pod_uid"`
	PodNamespace Text  `json:"pod_namespace"`
	PodName      Text  `json:"pod_name"`
	// These are known if gc-slurm told of the job. SlurmArray is such as 42420_7.
	SlurmAccount Text `json:"slurm_account"`
	SlurmArray   Text `json:"slurm_array"`
	SlurmName    Text `json:"slurm_name"`
	SlurmNodes   int  `json:"slurm_nodes,omitempty"` // those on which it was given IPUs
	// Foreign means that the IPUs are an IPU-POD's, and that their holder is not known to be a process of Host.
	// AttachedFrom then names its host, if the SDK does.
	Foreign      bool `json:"foreign,omitempty"`
	AttachedFrom Text `json:"attached_from,omitempty"`
	// Partition is that of the job's first IPU, if that is an IPU-POD's. DeviceIDs start again in each.
	Partition Text `json:"partition,omitempty"`
	// ProcessStartSeconds, or else ProcessStarted, tells a lone process from another that had its pid.
	ProcessStarted      time.Time `json:"process_started,omitzero"`
	ProcessStartSeconds float64   `json:"process_start_seconds,omitempty"`
	// Boot is the boot in which the job ran, with the seconds at which its figures begin.
	Boot telemetry.Boot `json:"boot,omitzero"`

	// Started is when the job was given its IPUs, or else when it first attached. If that was not seen, it is the
	// earliest time at which it can have attached, and CountedFrom is when the job was first seen.
	Started     time.Time `json:"started"`
	CountedFrom time.Time `json:"counted_from,omitzero"`
	// Restarted is when the last run of a requeued job was given its IPUs. The other fields cover all of its runs.
	Restarted time.Time `json:"restarted,omitzero"`
	// Ended is when the job gave back or released its last IPU, or nil while it runs. If EndUnobserved is set, it is
	// when the job was last seen.
	Ended         *time.Time `json:"ended"`
	EndUnobserved bool       `json:"end_unobserved,omitempty"`
	// SDKFailing means that the SDK, through which a card reports its errors, failed at the last look at the job's IPUs.
	SDKFailing bool `json:"sdk_failing,omitempty"`

	Devices   []driver.Address `json:"devices"`
	DeviceIDs []int            `json:"device_ids"` // the id of each of Devices when the job attached to it
	// Serials has the card of each of Devices, and BoardIndexes the IPU on that card. Both are nil if no card is known.
	Serials      []Text `json:"serials,omitempty"`
	BoardIndexes []*int `json:"board_indexes,omitempty"`

	// AllocatedDevices are the IPUs that a scheduler gave the job, and AllocatedIPUSeconds is nil if none told of it.
	AllocatedDevices    []driver.Address `json:"allocated_devices,omitempty"`
	AllocatedIPUSeconds *float64         `json:"allocated_ipu_seconds"`
	// HeldByOthers means that one of them was held by a process outside the job, or of another user.
	HeldByOthers bool `json:"held_by_others,omitempty"`
	// BusyIPUSeconds is the time for which its IPUs were computing, as far as their utilisation is known.
	BusyIPUSeconds *float64 `json:"busy_ipu_seconds"`

	// HeldSeconds is the time for which the job held any IPU. IPUSeconds counts each IPU, and divides one that several
	// jobs hold among them. Both include a gap in the samples if the job held the IPU before and after it.
	HeldSeconds float64 `json:"held_seconds"`
	IPUSeconds  float64 `json:"ipu_seconds"`
	// UnobservedSeconds is the time since Started in which nothing watched, or the use of the IPUs was unknown.
	UnobservedSeconds float64 `json:"unobserved_seconds"`

	// EnergyJoules covers the MeasuredSeconds for which the power of any of the IPUs was known. MeasuredIPUSeconds is
	// the part of IPUSeconds that it covers.
	EnergyJoules       *float64 `json:"energy_joules"`
	MeasuredSeconds    float64  `json:"measured_seconds"`
	MeasuredIPUSeconds float64  `json:"measured_ipu_seconds"`

	PeakWatts      *float64 `json:"peak_watts"` // of all of its IPUs together
	PeakDieCelsius *float64 `json:"peak_die_celsius"`
	// MeanUtilization is from 0 to 1, over the UtilizationIPUSeconds for which it was known.
	MeanUtilization       *float64 `json:"mean_utilization"`
	UtilizationIPUSeconds float64  `json:"utilization_ipu_seconds,omitempty"`

	// Findings and Resets are oldest first. Each keeps its first 50 and its last 50, and EventsOmitted counts the rest.
	Findings      []JobFinding `json:"findings"`
	Resets        []JobReset   `json:"resets"`
	EventsOmitted int          `json:"events_omitted,omitempty"`

	Chart Chart `json:"chart,omitzero"`

	// Parts has the record of each host, if there are several. The other fields then add them up.
	Parts []Job `json:"parts,omitempty"`

	progress *progress // what a tracker needs to go on with the record; nil once it is finished
}

// IsOpen reports whether a tracker may still add to the record.
func (j *Job) IsOpen() bool { return j.progress != nil }

// Text is a string that is null in JSON when it is empty.
type Text string

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

// JobFinding is a finding that one of a job's IPUs had when the job attached, or got later.
type JobFinding struct {
	Host    string         `json:"host,omitempty"` // set in a job of several hosts
	Time    time.Time      `json:"time"`
	Address driver.Address `json:"address"`
	Code    devicemgr.Code `json:"code"`
	Message string         `json:"message"`
}

// JobReset is a reset of one of a job's IPUs, or a refused one.
type JobReset struct {
	Host    string          `json:"host,omitempty"` // set in a job of several hosts
	Time    time.Time       `json:"time"`
	Address driver.Address  `json:"address"`
	Result  resetlog.Result `json:"result"`
	User    string          `json:"user"`
	Killed  bool            `json:"killed"`           // the reset killed a process of this job
	Unheld  bool            `json:"unheld,omitempty"` // the job had been given the IPU, and did not have it open
	Message Text            `json:"message"`
}

// Name returns what users call the job: the Slurm job, the Kubernetes pod's name or UID, or the container's id.
// It is "" for a lone process.
func (j *Job) Name() string {
	return string(cmp.Or(j.SlurmJob, j.PodName, j.PodUID, j.Container))
}

// MeanWatts returns the mean power over the time that was measured, or nil if none was.
func (j *Job) MeanWatts() *float64 {
	if j.EnergyJoules == nil || j.MeasuredSeconds <= 0 {
		return nil
	}
	return new(*j.EnergyJoules / j.MeasuredSeconds)
}

// Busy returns BusyIPUSeconds, which only a finished record has itself.
func (j *Job) Busy() *float64 {
	if j.MeanUtilization == nil {
		return nil
	}
	return new(*j.MeanUtilization * j.UtilizationIPUSeconds)
}

// Coverage returns the share of the job's time, from 0 to 1, that its energy covers.
func (j *Job) Coverage() float64 {
	if j.IPUSeconds <= 0 || j.HeldSeconds <= 0 {
		return 0
	}
	counted := j.HeldSeconds / (j.HeldSeconds + j.UncountedSeconds())
	return min(counted*j.MeasuredIPUSeconds/j.IPUSeconds, 1)
}

// UncountedSeconds returns how long the job may have held its IPUs before it was first seen.
func (j *Job) UncountedSeconds() float64 {
	if j.CountedFrom.IsZero() {
		return 0
	}
	return max(j.CountedFrom.Sub(j.Started).Seconds(), 0)
}
