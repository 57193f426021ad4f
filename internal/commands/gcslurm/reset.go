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
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/slurm"
)

// canReset reports whether the host has any means of resetting an IPU.
func (s *script) canReset() bool {
	hasMeans := s.host.SDK != nil || s.host.Simulated || strings.Contains(s.c.String("reset-flags"), "-method")
	return hasMeans && s.badSettings == nil
}

// reset resets the IPUs and clears their marks. It drains the node if that fails, or leaves it unhealthy.
func (s *script) reset(ipus []string) error {
	if len(ipus) == 0 { // To gc-reset, an empty list means every IPU.
		return nil
	}
	return s.actOn(s.runReset(ipus), ipus)
}

func (s *script) actOn(report *resetReport, ipus []string) error {
	s.logError(s.marks().Clear(report.succeeded(ipus)))
	switch {
	case report.exit == 0:
		return s.drainFor(s.cause(report.host()))
	case report.failed():
		s.log("%s", report.trouble())
		return s.drainFor(s.failedReset(report))
	}
	s.log("%s; checking health instead", report.trouble())
	return s.drainIfUnhealthy()
}

func (s *script) failedReset(report *resetReport) *slurm.Cause {
	if s.host.HidesProcesses() {
		return slurm.FailedReset(report.publicTrouble())
	}
	return slurm.FailedReset(report.trouble())
}

// A resetReport is what gc-reset --json printed, and how it ended.
type resetReport struct {
	Devices  []devicemgr.ResetResult `json:"devices"`
	Findings []devicemgr.Finding     `json:"findings"`

	exit    cli.Exit
	message string // the last line on stderr
}

// runReset runs gc-reset, so that RESET_FLAGS can hold any of its flags. A reset that has begun is never cut short.
func (s *script) runReset(ipus []string) *resetReport {
	args := []string{"--json", "-d", strings.Join(ipus, ",")}
	for _, flag := range cli.HostFlags() {
		if name := flag.Names()[0]; s.c.IsSet(name) {
			args = append(args, "--"+name+"="+s.c.String(name))
		}
	}
	self, _ := os.Executable() // If this fails, so does the command below.
	program := filepath.Join(cmp.Or(s.c.String("bin"), filepath.Dir(self)), "gc-reset")
	var stderr bytes.Buffer
	command := exec.Command(program, append(args, strings.Fields(s.c.String("reset-flags"))...)...)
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

// publicTrouble is for a reason that every user sees. It leaves out gc-reset's words, which may name a holder.
func (r *resetReport) publicTrouble() string {
	const seeLog = "; see journalctl -t gc-slurm"
	i := slices.IndexFunc(r.Devices, func(d devicemgr.ResetResult) bool { return d.Result != resetlog.OK })
	if i < 0 {
		return "gc-reset failed" + seeLog
	}
	return fmt.Sprintf("gc-reset: IPU %d (%s) was not reset%s", r.Devices[i].ID, r.Devices[i].Address, seeLog)
}

// succeeded returns those of the IPUs that were reset.
func (r *resetReport) succeeded(ipus []string) []string {
	if r.exit == 0 {
		return ipus
	}
	var addresses []string
	for _, d := range r.Devices {
		if d.Result == resetlog.OK {
			addresses = append(addresses, string(d.Address))
		}
	}
	return addresses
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
