package history

import (
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/telemetry/accounting"
)

// minPrefix is the length of the shortest start of a container's id, or of a Kubernetes pod's UID, that names it.
const minPrefix = 6

// maxNamesakes is how many of the newest records a Slurm job's name chooses. Thousands of jobs are called "train".
const maxNamesakes = 100

// Filter chooses job records. The zero value chooses all.
type Filter struct {
	// Period chooses the jobs that ran at any moment of it.
	Period
	// Name is a Slurm job's number, array id or name, a pid, a Kubernetes pod's NAME, NAMESPACE/NAME or UID, a
	// container's id, or a record's ID.
	// The first six characters or more of a UID or of a container's id are enough.
	Name string
	// Users chooses the jobs of any of these users, by name or by uid.
	Users []string
	// UnnamedUIDs adds the jobs that were stored while one of these uids had no name.
	UnnamedUIDs []string
	// Devices chooses the jobs that held any of these devices.
	Devices
	// OrUnknownCards adds the jobs that may have held a card of Serials, since they have no serial.
	OrUnknownCards bool

	owner account // if set, the user who asks, and may see no other's jobs
}

// Matches reports whether the filter chooses a record.
func (f *Filter) Matches(job *accounting.Job) bool {
	return f.Overlaps(job.Started, job.LastCounted()) && f.matchesUser(accountOf(job)) &&
		f.matchesDevices(job) && f.matchesName(job)
}

func (f *Filter) matchesUser(user account) bool {
	if f.owner.UID != "" && !f.owner.owns(user) {
		return false
	}
	return len(f.Users) == 0 || slices.Contains(f.Users, user.Name) || slices.Contains(f.Users, user.UID) ||
		slices.Contains(f.UnnamedUIDs, user.Name)
}

// An account is the user of a job. Its name is its uid if the user directory did not answer.
type account struct {
	Name string `json:"name"`
	UID  string `json:"uid"`
}

func accountOf(job *accounting.Job) account { return account{string(job.User), string(job.UID)} }

func (a account) isUnnamed() bool {
	_, err := strconv.ParseUint(a.Name, 10, 32)
	return err == nil && (a.UID == "" || a.UID == a.Name)
}

// owns goes by a job's uid, and by its user's name only if it has none. A name may have been another user's before.
func (a account) owns(job account) bool {
	if job.UID != "" {
		return job.UID == a.UID
	}
	return job.Name == a.UID || job.Name == a.Name && a.Name != ""
}

func (f *Filter) matchesDevices(job *accounting.Job) bool {
	if f.OrUnknownCards {
		return f.MayBeHeldBy(job)
	}
	return f.IsAll() || f.HeldBy(job)
}

func (f *Filter) matchesName(job *accounting.Job) bool {
	if f.Name == "" || slices.Contains(namesOf(job), f.Name) {
		return true
	}
	return len(f.Name) >= minPrefix &&
		(strings.HasPrefix(string(job.Container), f.Name) || strings.HasPrefix(string(job.PodUID), f.Name))
}

// matchesOnlySlurmName reports whether the filter chooses a record for the name that its user gave it, and for no other.
func (f *Filter) matchesOnlySlurmName(job *accounting.Job) bool {
	if f.Name == "" || string(job.SlurmName) != f.Name {
		return false
	}
	unnamed := *job
	unnamed.SlurmName = ""
	return !f.matchesName(&unnamed)
}

// namesOf returns the names that must be given in full.
func namesOf(job *accounting.Job) []string {
	names := []string{job.ID}
	for _, pid := range job.PIDs {
		names = append(names, strconv.Itoa(pid))
	}
	wholeArray, _, _ := strings.Cut(string(job.SlurmArray), "_")
	for _, name := range []accounting.Text{job.SlurmJob, job.SlurmArray, accounting.Text(wholeArray), job.SlurmName} {
		if name != "" && !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	if job.PodName != "" {
		names = append(names, string(job.PodName), string(job.PodNamespace+"/"+job.PodName))
	}
	for _, id := range []accounting.Text{job.Container, job.PodUID} {
		if id != "" {
			names = append(names, prefixOf(string(id)))
		}
	}
	return names
}

func prefixOf(id string) string { return id[:min(len(id), minPrefix)] }
