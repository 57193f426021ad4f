package gcslurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/slurm"
)

// epilog resets the IPUs in the job's note, and drains the node if that fails or leaves it unhealthy.
func epilog(s *script) error {
	note, err := s.notes().Read(s.job)
	if note == nil {
		return err
	}
	if err := s.notes().Remove(s.job); err != nil {
		s.log("%v", err)
	}
	if err := s.openHost(); err != nil {
		return fmt.Errorf("its IPUs were not reset: %w", err)
	}
	s.logReport(note)
	cause, err := s.cleanUp(note.IPUs)
	if cause == nil {
		return err
	}
	drainer, err := s.drainer()
	if err != nil {
		return err
	}
	return drainer.Drain(s.c.Context, *cause)
}

// cleanUp resets the IPUs, or checks the host's health if it cannot. It returns the cause for a drain, or nil.
func (s *script) cleanUp(ipus []string) (*slurm.Cause, error) {
	flags := strings.Fields(s.c.String("reset-flags"))
	namesMethod := slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, "-method") })
	switch {
	case len(ipus) == 0:
		s.log("the prolog did not learn its IPUs, so none is reset")
	case s.host.SDK == nil && !s.host.Simulated && !namesMethod:
		if s.notes().FirstTime("no-sdk") {
			s.log("there is no SDK to reset IPUs with, so the epilog only checks their health; " +
				"set sdk_bin in the settings file, or give a --method in RESET_FLAGS")
		}
	default:
		report := s.reset(ipus, flags)
		if report.exit == 0 {
			return s.policy().Cause(report.host()), nil
		}
		if report.failed() {
			s.log("%s", report.trouble())
			return slurm.FailedReset(report.trouble()), nil
		}
		s.log("%s; checking health instead", report.trouble())
	}
	return s.quickCheck()
}

// quickCheck returns the cause for a drain, or nil. It leaves out the search for holders, which is the slow part of
// a survey.
func (s *script) quickCheck() (*slurm.Cause, error) {
	if err := s.host.Manager.List(s.c.Context); err != nil {
		return nil, err
	}
	s.host.Manager.Read(s.c.Context)
	state := s.host.Manager.Host()
	return s.policy().Cause(&state), nil
}

// A resetReport is what gc-reset --json printed, and how it ended.
type resetReport struct {
	Devices  []devicemgr.ResetResult `json:"devices"`
	Findings []devicemgr.Finding     `json:"findings"`

	exit    cli.Exit
	message string // the last line on stderr
}

// reset runs gc-reset, so that RESET_FLAGS can hold any of its flags. A reset that has begun is never cut short.
func (s *script) reset(ipus, flags []string) *resetReport {
	args := []string{"--json", "-d", strings.Join(ipus, ",")}
	for _, flag := range cli.HostFlags() {
		if name := flag.Names()[0]; s.c.IsSet(name) {
			args = append(args, "--"+name+"="+s.c.String(name))
		}
	}
	self, _ := os.Executable() // If this fails, so does the command below.
	program := filepath.Join(cmp.Or(s.c.String("bin"), filepath.Dir(self)), "gc-reset")
	var stderr bytes.Buffer
	command := exec.Command(program, append(args, flags...)...)
	command.Stderr = &stderr
	output, err := command.Output()
	if command.ProcessState == nil {
		return &resetReport{exit: cli.ExitUnsupported, message: err.Error()}
	}
	lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
	report := &resetReport{
		exit:    cli.Exit(command.ProcessState.ExitCode()),
		message: cmp.Or(lines[len(lines)-1], "gc-reset: "+command.ProcessState.String()),
	}
	_ = json.Unmarshal(output, report) // There is no JSON if the request as a whole was refused.
	return report
}

// failed tells trouble with an IPU from a reset that this host's settings or its SDK do not allow. The second would
// drain every node of a cluster after its first job.
func (r *resetReport) failed() bool { return r.exit != cli.ExitUsage && r.exit != cli.ExitUnsupported }

// trouble describes the first IPU whose reset failed, or else gives gc-reset's last words.
func (r *resetReport) trouble() string {
	for _, d := range r.Devices {
		if d.Result == resetlog.Failed {
			return fmt.Sprintf("gc-reset: IPU %d (%s) failed: %s; %s", d.ID, d.Address, d.Message, d.Remedy)
		}
	}
	return r.message
}

// host returns the findings of the host, and those that the job's IPUs still have.
func (r *resetReport) host() *devicemgr.Host {
	host := &devicemgr.Host{Findings: r.Findings}
	for _, result := range r.Devices {
		device := devicemgr.Device{ID: result.ID, Findings: result.Findings, Health: devicemgr.HealthOf(result.Findings)}
		device.Address = result.Address
		host.Devices = append(host.Devices, device)
	}
	return host
}
