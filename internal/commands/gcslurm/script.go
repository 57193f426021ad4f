package gcslurm

import (
	"cmp"
	"errors"
	"fmt"
	"log/syslog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/slurm"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
)

// A script is one run of a command that Slurm starts.
type script struct {
	c        *urfave.Context
	node     string
	job      string    // "" in the health check
	opaqueID string    // names the job's cgroup in Slurm 26.05 and later, and is "" before
	host     *cli.Host // nil until openHost

	badSettings error
}

func newScript(c *urfave.Context) *script {
	hostName, _ := os.Hostname() // Without a name, scontrol's error says what is missing.
	return &script{c: c, node: cmp.Or(os.Getenv("SLURMD_NODENAME"), words.ShortHostName(hostName))}
}

var errMustNotStart = errors.New("the job must not start, and could not be requeued")

// jobScript makes the action of a prolog or the epilog. Their other errors are logged and not returned: when one fails,
// Slurm ends or holds the job, and drains the node with a reason of its own.
func jobScript(run func(*script) error) urfave.ActionFunc {
	return func(c *urfave.Context) error {
		if err := cli.NoOperands(c); err != nil {
			return err
		}
		s := newScript(c)
		defer s.close()
		s.job = os.Getenv("SLURM_JOB_ID")
		if !slurm.IsJobID(s.job) {
			return cli.ExitUsage.Errorf("SLURM_JOB_ID is %q, not a job's id; this command is for Slurm to run", s.job)
		}
		if id := os.Getenv("SLURM_JOB_SLUID"); slurm.IsOpaqueID(id) {
			s.opaqueID = id
		}
		err := run(s)
		if errors.Is(err, errMustNotStart) {
			s.syslog(err.Error())
			return err
		}
		s.logError(err)
		return nil
	}
}

func (s *script) openHost() error {
	if s.host != nil {
		return nil
	}
	var err error
	// Without its settings a script cannot reset, but it can still mark a job's IPUs, and drain for a dead card.
	s.host, err = cli.OpenHostWith(s.c, host.Options{OnBadSettings: func(err error) {
		s.badSettings = err
		s.log("going on without the settings: %v", err)
	}})
	return err
}

func (s *script) close() {
	if s.host != nil {
		s.host.Close()
	}
}

// root returns the folder that stands for /, which is known even if the host cannot be opened.
func (s *script) root() string { return cmp.Or(s.c.String("root"), os.Getenv("GC_ROOT"), "/") }

// log writes a line to stderr and to the host's syslog, since slurmd drops the output of a script that succeeds.
func (s *script) log(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if s.job != "" {
		line = "job " + s.job + ": " + line
	}
	cli.Note(s.c, "%s", line)
	s.syslog(line)
}

// logError logs an error, if there is one, after which the script can go on.
func (s *script) logError(err error) {
	if err != nil {
		s.log("%v", err)
	}
}

func (s *script) syslog(line string) {
	if simulated := s.c.IsSet("sim") || os.Getenv("GC_SIM") != ""; simulated {
		return
	}
	writer, err := syslog.Dial("unixgram", filepath.Join(s.root(), "dev/log"), syslog.LOG_DAEMON, s.c.App.Name)
	if err != nil {
		return // The host has no syslog.
	}
	defer writer.Close()
	_ = writer.Notice(cli.PrintableLines(line)) // The line is on stderr too.
}

func (s *script) notes() slurm.Notes {
	uid, err := strconv.Atoi(os.Getenv("SLURM_JOB_UID"))
	if err != nil {
		uid = -1
	}
	return slurm.Notes{Dir: s.c.String("jobs-dir"), UID: uid}
}

// marks needs an open host.
func (s *script) marks() slurm.Marks { return slurm.Marks{StateDir: s.host.StateDir} }

func (s *script) duration(flag string) (time.Duration, error) {
	value, err := userfile.ParseDuration(s.c.String(flag))
	if err != nil {
		return 0, cli.ExitUsage.Errorf("--%s, or its variable, is %q; %w", flag, s.c.String(flag), err)
	}
	return value, nil
}

func (s *script) scontrol() (slurm.Scontrol, error) {
	timeout, err := s.duration("scontrol-timeout")
	return slurm.Scontrol{Path: s.c.String("scontrol"), Timeout: timeout}, err
}

// drainer needs an open host.
func (s *script) drainer() (*slurm.Drainer, error) {
	scontrol, err := s.scontrol()
	return &slurm.Drainer{Scontrol: scontrol, Node: s.node, StateDir: s.host.StateDir, Log: s.log}, err
}

// drainFor drains the node, unless the cause is nil.
func (s *script) drainFor(cause *slurm.Cause) error {
	if cause == nil {
		return nil
	}
	drainer, err := s.drainer()
	if err != nil {
		return err
	}
	return drainer.Drain(s.c.Context, *cause)
}

// cause returns why the node should be drained, or nil. Every user can read a drain's reason.
func (s *script) cause(state *devicemgr.Host) *slurm.Cause {
	return s.policy().Cause(s.host.ConcealFindings(*state))
}

func (s *script) policy() slurm.Policy {
	policy := slurm.Policy{Also: s.codes("drain-on"), Ignore: s.codes("ignore")}
	for _, code := range policy.UnknownCodes() { // A misspelt code must not stop the check.
		s.log("%q in DRAIN_ON or IGNORE is not a finding's code, such as hot or link-degraded", code)
	}
	return policy
}

func (s *script) codes(flag string) []devicemgr.Code {
	var codes []devicemgr.Code
	for word := range strings.FieldsSeq(strings.ReplaceAll(s.c.String(flag), ",", " ")) {
		codes = append(codes, devicemgr.Code(word))
	}
	return codes
}
