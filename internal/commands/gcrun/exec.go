package gcrun

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/jobexec"
	"example.com/gctools/internal/jobexec/turn"
	"example.com/gctools/internal/jobreport"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

// The exit codes of a shell for a command that cannot be started.
const (
	exitCannotRun cli.Exit = 126
	exitNotFound  cli.Exit = 127
)

func execCommand() *urfave.Command {
	return &urfave.Command{
		Name:      "exec",
		Usage:     "run any command when IPUs are available, and report what it used",
		ArgsUsage: cli.CommandOperands,
		Description: "Runs a command, such as a Poplar or PyTorch job, follows the IPUs that it and its descendants hold,\n" +
			"and prints a report on stderr at the end. Stdin, stdout, signals and the exit code pass through.\n" +
			"It reserves no IPU, but waiters take turns. It sets GCDA_MONITOR=1 unless that is set.\n\n" +
			"  gc-run exec --ipus 2 --wait 1h -- python train.py",
		Flags: []urfave.Flag{
			&urfave.IntFlag{
				Name: "ipus", Usage: "start only if `N` IPUs are available", DefaultText: "1 with --wait, otherwise start at once",
			},
			cli.DurationFlag("wait", 0, "wait for up to this `DURATION` for the IPUs"),
			&urfave.StringFlag{Name: "json", TakesFile: true, Usage: "also write the report as JSON to `FILE`"},
		},
		Action: runExec,
	}
}

func runExec(c *urfave.Context) error {
	if err := checkExec(c); err != nil {
		return err
	}
	var jsonFile *userfile.Output
	if c.IsSet("json") {
		var err error
		jsonFile, err = userfile.Create(c.String("json"))
		if err != nil {
			return err
		}
		defer jsonFile.Discard()
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()
	// Once the command runs, an interrupt is the command's business, and the watching goes on.
	watching := context.WithoutCancel(c.Context)
	defer host.Sampler.Start(watching)()

	watched := jobexec.Host{Manager: host.Manager, Sampler: host.Sampler}
	waiter := jobexec.Waiter{
		Host: watched, Queue: queueOf(host), IPUs: cmp.Or(c.Int("ipus"), 1), Limit: cli.Duration(c, "wait"),
		Note: func(format string, args ...any) { cli.Note(c, format, args...) },
	}
	defer waiter.Leave()
	before, err := awaitStart(c, host, &waiter)
	if err != nil {
		return err
	}

	command, err := jobexec.Start(c.Args().Slice())
	if err != nil {
		return cannotStart(c.Args().First(), err)
	}
	family := jobexec.Family{Root: host.Root}
	follower := jobexec.Follower{Host: watched, Owns: family.Owns, EndTurn: waiter.Leave, IPUs: waiter.IPUs}
	follower.Follow(watching, before, command.Ended)
	code, how := command.Result()
	if code != 0 && c.Err() == nil {
		follower.LookForCause(watching)
	}

	fmt.Fprint(c.App.ErrWriter, execReport(c.Args().First()+" "+how, code != 0, &follower))
	if jsonFile != nil {
		if err := writeExecJSON(jsonFile, follower.Job(), code); err != nil {
			return cmp.Or(cli.Exit(code), cli.ExitFailed).Errorf("%w", err)
		}
	}
	return cli.Exit(code)
}

// checkExec refuses a command line that cannot work, before any waiting.
func checkExec(c *urfave.Context) error {
	outer := c.Lineage()[1]
	for _, flag := range append(runFlags(), ipusFlag()) {
		name := flag.Names()[0]
		if !slices.Contains(outer.LocalFlagNames(), name) {
			continue
		}
		if name == "ipus" || name == "wait" {
			return cli.ExitUsage.Errorf("put --%s after exec", name)
		}
		return cli.ExitUsage.Errorf("--%s does not apply to exec; see %s --help", name, c.Command.HelpName)
	}
	switch {
	case c.NArg() == 0:
		return cli.ExitUsage.Errorf("name a command, as in: gc-run exec -- python train.py")
	case c.IsSet("ipus") && c.Int("ipus") < 1:
		return cli.ExitUsage.Errorf("--ipus must be at least 1")
	case c.IsSet("json") && c.String("json") == "":
		return cli.ExitUsage.Errorf("--json is empty; give a path")
	}
	if _, err := exec.LookPath(c.Args().First()); err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotStart(c.Args().First(), err)
	}
	return nil
}

func cannotStart(name string, err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound.Errorf("%s: command not found", name)
	}
	return exitCannotRun.Errorf("%s cannot be run: %v", name, cmp.Or(errors.Unwrap(err), err))
}

// awaitStart returns the last snapshot before the command starts. With neither --ipus nor --wait it does not wait.
func awaitStart(c *urfave.Context, host *cli.Host, waiter *jobexec.Waiter) (*telemetry.Snapshot, error) {
	if !c.IsSet("ipus") && !c.IsSet("wait") {
		return host.Sampler.Snapshot(c.Context, devicemgr.InventoryPeriod)
	}
	before, err := waiter.Wait(c.Context)
	if surveyed := host.Manager.Host(); errors.Is(err, devicemgr.ErrNoDevice) && len(surveyed.Devices) == 0 {
		return nil, host.NoIPUs(&surveyed)
	}
	return before, err
}

// queueOf returns the queue of a host's waiters. It is kept with the locks of resets, where every user may write.
func queueOf(host *cli.Host) turn.Queue {
	dir, name := host.LockFolder()
	hash := sha256.Sum256([]byte(name))
	return turn.Queue{Dir: dir, Host: fmt.Sprintf("%x", hash[:4])}
}

// execReport returns the job's report. For a command that failed, it adds the state of the other IPUs.
func execReport(outcome string, failed bool, follower *jobexec.Follower) string {
	var page strings.Builder
	job := follower.Job()
	others := slices.Clone(follower.Last().Devices)
	if job == nil {
		fmt.Fprintf(&page, "gc-run: %s, and was not seen to hold an IPU\n", outcome)
	} else {
		fmt.Fprintf(&page, "gc-run: %s\n%s", outcome, jobreport.Report(job))
		others = slices.DeleteFunc(others, func(d devicemgr.Device) bool { return slices.Contains(job.Devices, d.Address) })
	}
	if !failed {
		return cli.PrintableLines(page.String())
	}
	lines := jobexec.Unavailable(others)
	if job == nil {
		for _, ended := range follower.EndedJobs() {
			lines = append(lines, fmt.Sprintf("IPU %s: held until %s by %s",
				jobreport.IPUs(&ended), ended.Ended.Local().Format(time.TimeOnly), jobreport.Title(&ended)))
		}
	}
	for _, finding := range follower.Last().Findings {
		lines = append(lines, fmt.Sprintf("the host: %s (%s)", finding.Message, finding.Code))
	}
	if len(lines) > 0 {
		fmt.Fprintf(&page, "\nThe rest of the host\n  %s\n", strings.Join(lines, "\n  "))
	}
	return cli.PrintableLines(page.String())
}

func writeExecJSON(file *userfile.Output, job *telemetry.Job, code int) error {
	var jobs []telemetry.Job
	if job != nil {
		jobs = append(jobs, *job)
	}
	document := struct {
		jobreport.Document
		ExitCode int `json:"exit_code"`
	}{jobreport.NewDocument(jobs), code}
	if err := cli.PrintJSON(file, document); err != nil {
		return err
	}
	return file.Commit()
}
