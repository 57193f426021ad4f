package gcslurm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/slurm"
)

// healthCheck drains or resumes the node, and then looks for jobs whose epilog was lost. It opens no device.
func healthCheck(c *urfave.Context) error {
	if err := cli.NoOperands(c); err != nil {
		return err
	}
	s := newScript(c)
	defer s.close()
	err := s.checkHealth()
	if err != nil {
		s.syslog(err.Error())
	}
	if s.host != nil && !c.Bool("dry-run") {
		s.logUntold(s.confirmAllocations())
	}
	return err
}

func (s *script) checkHealth() error {
	if err := s.openHost(); err != nil {
		return err
	}
	drainer, err := s.drainer()
	if err != nil {
		return err
	}
	snapshot, err := s.host.Snapshot(s.c.Context)
	if err != nil {
		drainer.NotSeen(s.c.Context)
		return err
	}
	now := slurm.Now(s.root())
	state := snapshot.Host
	state.Findings = slices.Concat(state.Findings, s.compareWithGresConf(&state))
	cause := s.cause(&state)
	resumeAfter, mistake := s.resumeAfter()
	mistake = cmp.Or(mistake, s.badSettings) // It keeps a node from being resumed, but not from being drained.
	switch {
	case s.c.Bool("dry-run") && cause == nil:
		_, err = fmt.Fprintln(s.c.App.Writer, "No finding would drain the node.")
	case s.c.Bool("dry-run"):
		_, err = fmt.Fprintln(s.c.App.Writer, "The node would be drained:", cause.Reason)
	case cause != nil:
		err = drainer.Drain(s.c.Context, *cause)
	case mistake != nil:
		drainer.NotSeen(s.c.Context)
	default:
		err = drainer.Healthy(s.c.Context, &state, now, resumeAfter)
	}
	return cmp.Or(err, mistake)
}

// compareWithGresConf notices a card that has vanished, even if the settings do not say how many IPUs to expect.
func (s *script) compareWithGresConf(state *devicemgr.Host) []devicemgr.Finding {
	if s.host.Simulated {
		return nil
	}
	devices, err := s.configuredDevices()
	if err != nil || len(devices) <= len(state.Devices) { // The prolog reports a gres.conf that cannot be read.
		return nil
	}
	return []devicemgr.Finding{{
		Code:    devicemgr.MissingDevices,
		Message: fmt.Sprintf("gres.conf has %d IPUs, and the host has %d", len(devices), len(state.Devices)),
	}}
}

func (s *script) resumeAfter() (time.Duration, error) {
	if s.c.String("resume-after") == "never" {
		return slurm.Never, nil
	}
	return s.duration("resume-after")
}
