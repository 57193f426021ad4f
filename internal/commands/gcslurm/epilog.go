package gcslurm

import (
	"fmt"
)

// epilog resets the IPUs in the job's note, and any that are left over from a job whose IPUs were not known or not
// reset. It drains the node if that fails or leaves it unhealthy.
func epilog(s *script) error {
	note, err := s.notes().Read(s.job)
	s.logError(err)
	defer s.removeNote() // Until then, the note keeps the epilogs of other jobs off these IPUs.
	if err := s.openHost(); err != nil {
		return fmt.Errorf("no IPU was reset: %w", err)
	}
	s.tellEnd() // Slurm does not count the resets as the job's time.
	var own []string
	if note != nil {
		s.logReport(note)
		own = note.IPUs
	}
	if s.canReset() {
		s.logError(s.reset(own))
		s.logError(s.resetLeftovers(own))
	} else if note != nil && s.badSettings == nil && s.notes().FirstTime("no-sdk") {
		s.log("there is no SDK to reset IPUs with, so the epilog only checks their health; " +
			"set sdk_bin in the settings file, or give a --method in RESET_FLAGS")
	}
	checkedByReset := s.canReset() && len(own) > 0
	if note == nil || checkedByReset {
		return nil
	}
	return s.drainIfUnhealthy()
}

func (s *script) removeNote() {
	s.logError(s.notes().Remove(s.job))
	if s.opaqueID != "" {
		s.logError(s.notes().Remove(s.opaqueID))
	}
}

// drainIfUnhealthy is the health check, except that it resumes nothing.
func (s *script) drainIfUnhealthy() error {
	state, err := s.host.Snapshot(s.c.Context)
	if err != nil {
		return err
	}
	return s.drainFor(s.cause(&state.Host))
}
