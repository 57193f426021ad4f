package gcslurm

import (
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/slurm"
)

// resetLeftovers resets the IPUs besides the job's own that are marked, belong to no other job, and are idle and have
// not failed. Any others keep their marks, for the prolog of the next job that gets them.
func (s *script) resetLeftovers(own []string) error {
	marked, err := s.marks().List()
	if err != nil || len(without(marked, own)) == 0 {
		return err
	}
	const leftFor = "any IPU that still needs a reset is left for the prolog of its next job"
	unlock, err := s.notes().Lock(s.c.Context) // so that no job is given one of them meanwhile
	if err != nil {
		return fmt.Errorf("%s: %w", leftFor, err)
	}
	defer unlock()
	ipus, err := s.findLeftovers(own)
	if err != nil {
		return fmt.Errorf("%s: %w", leftFor, err)
	}
	if len(ipus) == 0 {
		return nil
	}
	s.log("resetting %s, which a job may have used since the last reset", strings.Join(ipus, ","))
	report := s.runReset(ipus)
	if report.exit == cli.ExitBusy { // Someone outside Slurm has just opened one, which is no fault of the node.
		return s.marks().Clear(report.succeeded(ipus))
	}
	return s.actOn(report, ipus)
}

func (s *script) findLeftovers(own []string) ([]string, error) {
	marked, err := s.marks().List()
	marked = without(marked, own)
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	taken, err := s.ipusOfOtherJobs()
	marked = without(marked, taken)
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	state, err := s.host.Snapshot(s.c.Context)
	if err != nil {
		return nil, err
	}
	var ipus []string
	for _, d := range state.Present() {
		if !isNamed(&d, own) && !isNamed(&d, taken) && d.Available {
			ipus = append(ipus, common(marked, []string{string(d.Address), d.Node})...)
		}
	}
	return ipus, nil
}

// ipusOfOtherJobs asks the controller about each job whose prolog did not learn its IPUs.
func (s *script) ipusOfOtherJobs() ([]string, error) {
	notes, err := s.notes().Others(s.job)
	if err != nil {
		return nil, err
	}
	var all []string
	for job, note := range notes {
		ipus := note.IPUs
		if len(ipus) == 0 {
			ipus, err = s.findIPUs(job)
		}
		if err != nil {
			return nil, fmt.Errorf("the IPUs of job %s are not known: %w", job, err)
		}
		all = append(all, ipus...)
	}
	return all, nil
}

// markedAndFree returns those of a new job's IPUs that were not reset after the job before it. It leaves out one that
// another job or a tool still has, which keeps its mark.
func (s *script) markedAndFree(state *devicemgr.Host, ipus []string) []string {
	marked, err := s.marks().List()
	s.logError(err)
	for i := range state.Devices {
		if d := &state.Devices[i]; d.Use == driver.Busy || d.Resetting {
			marked = without(marked, []string{string(d.Address), d.Node})
		}
	}
	return common(marked, ipus)
}

// resetFirst resets IPUs before a job gets them. It returns the cause if the reset of one has failed.
func (s *script) resetFirst(marked []string) *slurm.Cause {
	if len(marked) == 0 {
		return nil
	}
	s.logError(s.removeNotesOn(marked))
	if !s.canReset() {
		return nil
	}
	s.log("resetting %s first, which a job may have used since the last reset", strings.Join(marked, ","))
	report := s.runReset(marked)
	if slices.ContainsFunc(report.Devices, func(d devicemgr.ResetResult) bool { return d.Result == resetlog.Failed }) {
		s.log("%s", report.trouble())
		s.logError(s.marks().Clear(report.succeeded(marked)))
		return s.failedReset(report)
	}
	s.logError(s.actOn(report, marked))
	return nil
}

// removeNotesOn removes the notes of the jobs that had these IPUs before. An epilog that came late would otherwise
// reset them under the new job.
func (s *script) removeNotesOn(ipus []string) error {
	notes, err := s.notes().Others(s.job)
	for job, note := range notes {
		if len(common(note.IPUs, ipus)) > 0 {
			s.logError(s.notes().Remove(job))
		}
	}
	return err
}

// common returns the items that are in the other list too.
func common(items, other []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(other, item) })
}

// without returns the items that are not in the other list.
func without(items, other []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(other, item) })
}
