package accounting

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// JobKind says what makes several processes one job.
type JobKind string

const (
	SlurmJob      JobKind = "slurm"
	KubernetesPod JobKind = "pod"
	Container     JobKind = "container"
	Process       JobKind = "process" // a process that is in none of the others
)

// MaxSlurmPause is the longest time between two steps of one Slurm job. Slurm can give a job's number to another, so
// what has the number after a longer pause is taken to be another job.
const MaxSlurmPause = 24 * time.Hour

// JobKey identifies a running job on one host. A Slurm job has the same key on each of its hosts. The processes of two
// users are two jobs, even in one container.
type JobKey struct {
	Kind JobKind
	ID   string // the Slurm job, the pod's UID, the container's id, or the process's command
	User string
	UID  string // "" where the process could not be looked at
	PID  int    // set for a process

	origin origin // set for another host's process
}

// String is the same in every release for a job of this host, since the IDs of records are made from it.
func (k JobKey) String() string {
	text := fmt.Sprintf("{%s %s %s %s %d}", k.Kind, k.ID, k.User, k.UID, k.PID)
	if k.origin != (origin{}) {
		text += fmt.Sprint(k.origin)
	}
	return text
}

// An origin tells another host's process from any other with its pid.
type origin struct {
	host    string // "" if the SDK does not say
	started int64
}

// JobOf returns the job that a holder belongs to.
func JobOf(holder *driver.Holder) JobKey {
	key := JobKey{User: holder.User, UID: holder.UID}
	key.ID = cmp.Or(holder.SlurmJob, holder.PodUID, holder.Container, holder.Command)
	switch {
	case holder.SlurmJob != "":
		key.Kind = SlurmJob
	case holder.PodUID != "":
		key.Kind = KubernetesPod
	case holder.Container != "":
		key.Kind = Container
	default:
		key.Kind = Process
		key.PID = holder.PID
	}
	return key
}

// stable leaves out what can change while a job runs: a process's command and user, and the name of a user whose
// uid is known, since the user directory may answer late.
func (k JobKey) stable() JobKey {
	if k.PID != 0 {
		return JobKey{Kind: Process, PID: k.PID, origin: k.origin}
	}
	if k.UID != "" {
		k.User = ""
	}
	return k
}

func (k JobKey) withoutUser() JobKey {
	k.User = ""
	k.UID = ""
	return k
}

// elsewhere returns the key of a job of another host, whose first process started at some time.
func (k JobKey) elsewhere(host string, started time.Time) JobKey {
	if k.PID != 0 {
		k.origin = origin{host, started.Unix()}
	}
	return k
}

// sameUser goes by the uids where both are known. Otherwise a user that is shown by number may be any that has a name.
func (k JobKey) sameUser(other JobKey) bool {
	if k.uid() != "" && other.uid() != "" {
		return k.uid() == other.uid()
	}
	return k.User == other.User || isUID(k.User) != isUID(other.User)
}

func (k JobKey) uid() string {
	if k.UID == "" && isUID(k.User) {
		return k.User
	}
	return k.UID
}

// isUID reports whether a user is shown by number, as it is until the user directory has answered.
func isUID(user string) bool {
	return !slices.ContainsFunc([]byte(user), func(c byte) bool { return c < '0' || c > '9' })
}

// FirstHolder returns the job's first process.
func (j *Job) FirstHolder() driver.Holder {
	holder := driver.Holder{
		User: string(j.User), UID: string(j.UID), Command: string(j.Command),
		SlurmJob: string(j.SlurmJob), Container: string(j.Container),
		PodUID: string(j.PodUID), PodNamespace: string(j.PodNamespace), PodName: string(j.PodName),
	}
	if len(j.PIDs) > 0 {
		holder.PID = j.PIDs[0]
	}
	return holder
}

func (j *Job) key() JobKey {
	if j.Kind == KubernetesPod && j.PodUID == "" { // It opened no IPU, so only its name is known, which others may have too.
		return JobKey{Kind: KubernetesPod, ID: j.ID}
	}
	key := JobOf(new(j.FirstHolder()))
	if j.Foreign {
		return key.elsewhere(string(j.AttachedFrom), j.ProcessStarted)
	}
	return key
}

// SameJob reports whether two records are of one job: one user's, under one name, in one boot of one host.
func (j *Job) SameJob(other *Job) bool {
	if j.Host != other.Host || j.key().stable().withoutUser() != other.key().stable().withoutUser() {
		return false
	}
	if j.ID != "" && j.ID == other.ID {
		return true
	}
	if j.Boot.ID != other.Boot.ID && !j.mayBeInBootOf(other) && !other.mayBeInBootOf(j) {
		return false
	}
	switch {
	case j.Kind == SlurmJob && max(j.pauseBefore(other), other.pauseBefore(j)) > MaxSlurmPause:
		return false
	case j.Kind != Process:
		return j.key().sameUser(other.key())
	case j.ProcessStartSeconds > 0 && other.ProcessStartSeconds > 0:
		return j.ProcessStartSeconds == other.ProcessStartSeconds
	}
	return !j.ProcessStarted.IsZero() && j.ProcessStarted.Sub(other.ProcessStarted).Abs() <= time.Second
}

// mayBeInBootOf reports whether a record that names no boot, as release 0.2.0 wrote them, ends after another's began.
func (j *Job) mayBeInBootOf(other *Job) bool {
	booted := other.FirstCounted().Add(-telemetry.DurationOf(other.Boot.Seconds))
	return j.Boot.ID == "" && j.LastCounted().After(booted)
}

// offsetOf returns how long after this record's figures another's begin. Within a boot, the clock plays no part.
func (j *Job) offsetOf(other *Job) time.Duration {
	if j.Boot.ID != "" && j.Boot.ID == other.Boot.ID {
		return telemetry.DurationOf(other.Boot.Seconds - j.Boot.Seconds)
	}
	return other.FirstCounted().Sub(j.FirstCounted())
}

// pauseBefore returns the time from this record's end to another's start.
func (j *Job) pauseBefore(later *Job) time.Duration {
	return j.offsetOf(later) - j.LastCounted().Sub(j.FirstCounted())
}

// continuedBy reports whether a holder with the job's key belongs to it, and is not a new process with its pid.
func (j *Job) continuedBy(holder *driver.Holder, now time.Time) bool {
	const startPrecision = 2 * time.Second
	if j.Kind != Process || holder.Started.IsZero() || j.ProcessStarted.IsZero() {
		return true
	}
	if j.ProcessStartSeconds > 0 && holder.StartSeconds > 0 {
		return j.ProcessStartSeconds == holder.StartSeconds
	}
	// A step of the clock shifts the start time of every process, so another start time alone proves nothing.
	if holder.Started.Sub(j.ProcessStarted).Abs() <= startPrecision {
		return true
	}
	if holder.Command != string(j.Command) {
		return false
	}
	olderBy := now.Sub(holder.Started) - j.progress.LastSeen.Sub(j.ProcessStarted)
	startedSinceLastSeen := holder.Started.After(j.progress.LastSeen.Add(-startPrecision))
	return !startedSinceLastSeen || olderBy >= 0 && olderBy <= devicemgr.MaxAge
}

// sightingOf returns the key under which a snapshot shows an open record. That is the record's own key, unless the
// record has no uid. Its user may then have got a name or a uid since.
func (t *Tracker) sightingOf(key JobKey, job *Job, seen map[JobKey]*sighting) JobKey {
	if seen[key] != nil || job.UID != "" {
		return key
	}
	for other, sighting := range seen {
		if other.withoutUser() == key.withoutUser() && t.open[other] == nil && job.key().sameUser(JobOf(sighting.holder)) {
			return other
		}
	}
	return key
}
