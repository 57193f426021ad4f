package jobreport

import (
	"fmt"
	"strings"

	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry/accounting"
)

const (
	// Shares of time say little of a job that is shorter than longEnough seconds.
	longEnough = 5 * 60
	// A job gets advice if it holds its IPUs, or keeps them busy, for less than these shares of the time.
	lowHolding     = 0.5
	lowUtilization = 0.15
)

// allocated says what a scheduler gave the job, and how much of that it opened.
func allocated(job *accounting.Job) string {
	return givenAndOpened(job) + "; " + Hours(job.AllocatedIPUSeconds) + " IPU-hours"
}

func givenAndOpened(job *accounting.Job) string {
	opened := "opened"
	if !wasWatched(job) {
		opened = "seen to open"
	}
	given := words.Count(len(job.AllocatedDevices), "IPU")
	if !job.Restarted.IsZero() {
		given += " over all runs"
	}
	return fmt.Sprintf("given %s, %s %d", given, opened, len(job.Devices))
}

// wasWatched reports whether so much of a job was observed that what was not seen is unlikely to have happened.
func wasWatched(job *accounting.Job) bool {
	return job.UnobservedSeconds <= max(job.AllocatedSeconds()/10, 3)
}

// advice says what to change. A job that met a fault or a reset gets none, since that may be why it did so little.
// Nor does one whose record has several runs, or lacks a host.
func advice(job *accounting.Job) string {
	if !wasWatched(job) || len(Problems(job)) > 0 || !job.Restarted.IsZero() || lacksHosts(job) {
		return ""
	}
	var lines []string
	given := len(job.AllocatedDevices)
	opened := len(job.Devices)
	isStarting := job.Ended == nil && job.AllocatedSeconds() < longEnough
	switch {
	case !job.IsAllocation() || isStarting:
	case opened == 0:
		lines = append(lines, "Ask for no IPUs, unless the job failed before it could open them.")
	case opened < given:
		lines = append(lines, fmt.Sprintf("Ask for %s, not %d.", words.Count(opened, "IPU"), given))
	}
	if seconds := job.AllocatedSeconds(); opened > 0 && seconds >= longEnough && job.HeldSeconds < lowHolding*seconds {
		lines = append(lines, "It held IPUs for only "+Percent(job.HeldSeconds/seconds)+
			" of its time. Compile, and prepare the data, in a job without IPUs.")
	}
	if mean := job.MeanUtilization; mean != nil && job.HeldSeconds >= longEnough && *mean < lowUtilization {
		lines = append(lines, "Its IPUs were busy for only "+Percent(*mean)+
			" of the time that it held them. Look for slow input, or small batches.")
	}
	if len(lines) == 0 {
		return ""
	}
	return "\nWhat to change\n  " + strings.Join(lines, "\n  ") + "\n"
}
