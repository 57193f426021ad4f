package fields

import (
	"cmp"
	"strings"

	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// Allocation says whose one of a snapshot's allocations is and how long it has lasted, as in
// "Slurm job 42 (user ada, account physics) for 3h01m".
func Allocation(s *telemetry.Snapshot, a *allocation.Allocation) string {
	text := "a job" // Its names are hidden.
	switch {
	case a.SlurmJob != "":
		text = "Slurm job " + cmp.Or(a.SlurmArray, a.SlurmJob)
	case a.PodName != "":
		text = "pod " + a.PodNamespace + "/" + a.PodName
	}
	var details []string
	if a.User != "" {
		details = append(details, "user "+a.User)
	}
	if a.SlurmAccount != "" {
		details = append(details, "account "+a.SlurmAccount)
	}
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	if age, known := s.AgeOf(a); known {
		text += " for " + words.Duration(age)
	}
	return text
}
