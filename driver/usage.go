package driver

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Use says whether a device is taken.
type Use string

const (
	// Idle needs evidence. A device that could not be checked is Unknown.
	Idle    Use = "idle"
	Busy    Use = "busy"
	Unknown Use = "unknown"
)

// Usage is who has a device.
type Usage struct {
	Use     Use      `json:"use"`
	Holders []Holder `json:"holders"`              // may be empty though Busy, as when a VM has the card
	Reason  string   `json:"use_reason,omitempty"` // why Unknown, or Busy with no holder

	// AttachedFrom names the host or namespace whose process has an IPU of an IPU-POD, when that is all that is known.
	AttachedFrom string `json:"attached_from,omitempty"`

	// HolderEnded is set where the use is Unknown only because its holder has just ended, and the SDK has yet to say
	// whether another has come.
	HolderEnded bool `json:"holder_ended,omitempty"`

	// Unconfirmed is set on an Idle card whose only evidence is that the SDK names no process. It says why the search
	// for holders could not confirm that. Such a card is reset only after a successful attach.
	Unconfirmed string `json:"-"`

	// Expires is when an Idle that a search for Changes gave becomes too old to show, should no newer answer have
	// come by then. The zero time sets no limit.
	Expires time.Time `json:"-"`
}

// HoldersKnown reports whether an earlier holder that is not among Holders has let go of the device.
func (u Usage) HoldersKnown() bool { return u.Use != Unknown || u.HolderEnded }

// Holder is a process that has a device. Its arguments are never read, since they can hold secrets.
type Holder struct {
	PID       int       `json:"pid"`
	User      string    `json:"user"`
	Command   string    `json:"command"`
	Started   time.Time `json:"started,omitzero"`
	SlurmJob  string    `json:"slurm_job,omitempty"` // a number, or the opaque id of Slurm 26.05 and later
	Container string    `json:"container,omitempty"`
	PodUID    string    `json:"pod_uid,omitempty"`

	// UID is the number of the user, where the process could be looked at. Unlike User, it needs no directory.
	UID string `json:"uid,omitempty"`
	// StartSeconds is how long after the boot the process started, or 0 if that is not known. Unlike Started, it stays
	// the same when the clock is set.
	StartSeconds float64 `json:"start_seconds,omitempty"`

	// PodNamespace and PodName name the Kubernetes pod. They may be unknown though PodUID is set.
	PodNamespace string `json:"pod_namespace,omitempty"`
	PodName      string `json:"pod_name,omitempty"`

	// Since is when the process attached to the device. It is zero unless a watcher saw that happen.
	Since time.Time `json:"since,omitzero"`

	CPUSeconds  *float64 `json:"cpu_seconds,omitempty"`
	MemoryBytes *uint64  `json:"memory_bytes,omitempty"`

	// Foreign marks a pid that is not known to be a process of this host: another host's, or a made-up one.
	// It must never be signalled.
	Foreign bool `json:"foreign,omitempty"`
}

// Same reports whether both describe one process, rather than two that had the same pid.
func (h Holder) Same(other Holder) bool {
	if h.StartSeconds > 0 && other.StartSeconds > 0 {
		return h.PID == other.PID && h.StartSeconds == other.StartSeconds
	}
	return h.PID == other.PID && h.Started.Equal(other.Started)
}

// Printable returns the holder with its text made safe to show.
func (h Holder) Printable() Holder {
	for _, text := range []*string{
		&h.User, &h.UID, &h.Command, &h.SlurmJob, &h.Container, &h.PodUID, &h.PodNamespace, &h.PodName,
	} {
		*text = Printable(*text)
	}
	return h
}

// Pod returns the holder's Kubernetes pod as "namespace/name", or its UID if the name is unknown, or "" for a
// process outside Kubernetes.
func (h Holder) Pod() string {
	if h.PodName == "" {
		return h.PodUID
	}
	return h.PodNamespace + "/" + h.PodName
}

// String names the holder for a message, as in "python3 (pid 4242, user ml, Slurm job 7)".
func (h Holder) String() string {
	details := []string{fmt.Sprintf("pid %d", h.PID)}
	for _, detail := range [][2]string{
		{"user", h.User}, {"Slurm job", h.SlurmJob}, {"pod", h.Pod()}, {"container", fmt.Sprintf("%.12s", h.Container)},
	} {
		if detail[1] != "" {
			details = append(details, detail[0]+" "+detail[1])
		}
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s)", h.Command, strings.Join(details, ", ")))
}

// Who says who has the device, as in "held by python3 (pid 4242, user ml)", or why that cannot be said.
func (u Usage) Who() string {
	if len(u.Holders) == 0 {
		return u.Reason
	}
	names := make([]string, len(u.Holders))
	for i, holder := range u.Holders {
		names[i] = holder.String()
	}
	return "held by " + strings.Join(names, " and ")
}

// tools open an IPU only to look at it, test it or reset it.
var tools = []string{"gc-inventory", "gc-info", "gc-monitor", "gc-reset", "gc-diag", "gc-card"}

// IsTool reports whether the holder has the name of one of our tools or the SDK's.
func (h Holder) IsTool() bool { return slices.Contains(tools, h.Command) }
