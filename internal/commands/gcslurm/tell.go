package gcslurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers/slurm"
	"example.com/gctools/telemetry/allocation"
)

// This file tells the history which IPUs each job was given. A failure is only logged, since no job should suffer for
// the books. All of it needs an open host.

// confirmTimeout keeps the health check within the minute that Slurm gives it.
const confirmTimeout = 15 * time.Second

func (s *script) allocations() *allocation.Writer { return s.host.AllocationWriter(allocation.Slurm) }

func (s *script) logUntold(err error) {
	if err != nil {
		s.log("the history may not show which IPUs a job was given: %v", err)
	}
}

// tellBeginning notes the job's allocation. Any other of the same job or the same IPUs has lost its epilog.
func (s *script) tellBeginning(job *slurm.Job, ipus []string, began allocation.Moment) {
	given := s.describe(job, ipus)
	given.Began = began
	writer := s.allocations()
	running, err := writer.Running()
	s.logUntold(err)
	for _, earlier := range running {
		if earlier.SlurmJob == s.job || slices.ContainsFunc(given.Devices, earlier.Has) {
			s.logUntold(writer.EndUnobserved(&earlier))
		}
	}
	if len(given.Devices) > 0 {
		s.logUntold(writer.Begin(&given))
	}
}

// describe prefers slurmd's variables to what scontrol prints, among which is text that users write. But no version
// has one for the name or the array, and 21.08 has none for the account.
func (s *script) describe(job *slurm.Job, ipus []string) allocation.Allocation {
	given := allocation.Allocation{
		UID:          driver.Printable(cmp.Or(os.Getenv("SLURM_JOB_UID"), job.UID)),
		User:         driver.Printable(cmp.Or(os.Getenv("SLURM_JOB_USER"), job.User)),
		SlurmAccount: driver.Printable(cmp.Or(os.Getenv("SLURM_JOB_ACCOUNT"), job.Account)),
		SlurmName:    driver.Printable(job.Name),
		SlurmJob:     s.job,
		SlurmArray:   job.Array,
		SlurmAlias:   s.opaqueID,
		SlurmNodes:   job.Nodes,
	}
	if given.User == "" || given.User == "nobody" { // That is Slurm's word for a user whom the directory did not name.
		given.User = given.UID
	}
	for _, name := range ipus {
		if address, ok := driver.ParseAddress(name); ok {
			given.Devices = append(given.Devices, address)
		}
	}
	return given
}

// tellEnd ends the job's allocation, if its prolog noted one.
func (s *script) tellEnd() {
	writer := s.allocations()
	running, err := writer.Running()
	s.logUntold(err)
	for _, given := range running {
		if given.SlurmJob == s.job {
			s.logUntold(writer.End(&given))
		}
	}
}

// confirmAllocations ends the allocations of jobs that Slurm no longer runs here, and confirms the others.
func (s *script) confirmAllocations() error {
	writer := s.allocations()
	running, err := writer.Running()
	s.logUntold(err)
	if len(running) == 0 {
		return nil
	}
	scontrol, err := s.scontrol()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.c.Context, confirmTimeout)
	defer cancel()
	asked := writer.Now()
	for _, given := range running {
		if !slurm.IsJobID(given.SlurmJob) {
			continue
		}
		isOver, err := scontrol.IsOver(ctx, given.SlurmJob, s.node)
		if err != nil {
			return fmt.Errorf("it is not known whether job %s still runs: %w", given.SlurmJob, err)
		}
		if !isOver {
			continue
		}
		if err := writer.EndUnobserved(&given); err != nil {
			return err
		}
	}
	return writer.Confirm(asked)
}
