package jobreport

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/driver"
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
	value := givenAndOpened(job) + "; " + Hours(job.AllocatedIPUSeconds) + " IPU-hours"
	if slices.ContainsFunc(job.OnEachHost(), openedOthers) {
		value += "; it opened an IPU that it was not given"
	}
	if job.HeldByOthers {
		value += "; another user or a process outside the job held one, which gc-jobs lists apart"
	}
	return value
}

func openedOthers(part accounting.Job) bool {
	isOther := func(address driver.Address) bool { return !slices.Contains(part.AllocatedDevices, address) }
	return part.IsAllocation() && slices.ContainsFunc(part.Devices, isOther)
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
// Nor does one whose record is not that of one whole run.
func advice(job *accounting.Job) string {
	isWhole := wasWatched(job) && !job.EndUnobserved && !job.HeldByOthers && job.Restarted.IsZero() && !lacksHosts(job)
	if !isWhole || len(Problems(job)) > 0 {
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
	case slices.ContainsFunc(job.Parts, func(part accounting.Job) bool { return len(part.Devices) == 0 }):
		lines = append(lines, "It opened no IPU on some of its hosts. Ask for fewer nodes, or start it on all of them.")
	case opened < given && len(job.Parts) > 0:
		lines = append(lines, fmt.Sprintf("Ask for %s in all, not %d.", words.Count(opened, "IPU"), given))
	case opened < given:
		lines = append(lines, fmt.Sprintf("Ask for %s, not %d.", words.Count(opened, "IPU"), given))
	}
	couldHold := float64(opened) * job.AllocatedSeconds()
	if job.AllocatedSeconds() >= longEnough && job.IPUSeconds < lowHolding*couldHold {
		lines = append(lines, "It held the IPUs that it opened for only "+Percent(job.IPUSeconds/couldHold)+
			" of their time. Give the steps that need few or none, such as compiling, a job of their own.")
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
