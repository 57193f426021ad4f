package gcrun

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/jobexec"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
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
			"Waiters take turns, and leave a command the IPUs that it asked for until it ends.\n" +
			"It sets GCDA_MONITOR=1 unless that is set.\n\n" +
			"  gc-run exec --ipus 2 --wait 1h -- python train.py",
		Flags: []urfave.Flag{
			&urfave.IntFlag{
				Name: "ipus", Usage: "start only if `N` linked IPUs are available", DefaultText: "1 with --wait, otherwise start at once",
			},
			cli.DurationFlag("wait", 0, "wait for up to this `DURATION` for the IPUs"),
			&urfave.StringFlag{Name: "json", TakesFile: true, Usage: "also write the report as JSON to `FILE`, or with - to stdout"},
		},
		Action: runExec,
	}
}

func runExec(c *urfave.Context) error {
	relay, ctx := jobexec.NewRelay()
	if err := c.Err(); err != nil { // a signal came before the relay was there
		return err
	}
	c.Context = ctx
	killedBy, err := execute(c, relay)
	relay.Finish(killedBy)
	return err
}

// execute waits, runs the command and reports on it. It also returns the signal that killed the command, if one did.
func execute(c *urfave.Context, relay *jobexec.Relay) (killedBy syscall.Signal, err error) {
	if err := checkExec(c); err != nil {
		return 0, err
	}
	var jsonFile *userfile.Output
	if c.IsSet("json") && c.String("json") != "-" {
		jsonFile, err = userfile.Create(c.String("json"))
		if err != nil {
			return 0, err
		}
		defer jsonFile.Discard()
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return 0, err
	}
	defer host.Close()
	watched := jobexec.Host{Watcher: host.Watch(c.Context), Root: host.Root, HidesOthers: host.HidesOthers()}
	defer watched.Close()

	command, follower, err := runCommand(c, host, watched, relay)
	if err != nil {
		return 0, err
	}
	code, how := command.Result()
	if code != 0 && !relay.Interrupted() {
		follower.LookForCause(c.Context)
	}
	fmt.Fprint(c.App.ErrWriter, execReport(c.Args().First()+" "+how, code != 0, follower))
	for _, note := range telemetry.DescribeGaps(follower.Gaps, false) {
		cli.Note(c, "%s", note)
	}
	if c.IsSet("json") {
		if err := writeExecJSON(c, jsonFile, follower, code); err != nil {
			cli.Note(c, "%v", err)
			code = cmp.Or(code, int(cli.ExitFailed))
		}
	}
	return command.KilledBy(), cli.Exit(code)
}

// runCommand waits for the IPUs, and has a claim on them until the command has ended.
func runCommand(
	c *urfave.Context, host *cli.Host, watched jobexec.Host, relay *jobexec.Relay,
) (*jobexec.Command, *jobexec.Follower, error) {
	waiter := jobexec.Waiter{
		Host: watched, Queue: jobexec.QueueOf(host.Host), IPUs: cmp.Or(c.Int("ipus"), 1), Limit: cli.Duration(c, "wait"),
		Note: func(format string, args ...any) { cli.Note(c, format, args...) },
	}
	defer waiter.Leave()
	before, err := awaitStart(c, host, &waiter)
	if err != nil {
		return nil, nil, err
	}
	command, err := relay.Start(c.Args().Slice())
	if err != nil {
		return nil, nil, cannotStart(c.Args().First(), err)
	}
	waiter.Started(command.PID)
	family := jobexec.Family{Root: host.Root}
	follower := &jobexec.Follower{Host: watched, Owns: family.Owns, OnHeld: waiter.Holding}
	follower.Follow(c.Context, before, command.Ended)
	return command, follower, nil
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
	}
	if err := checkOutputFlag(c, "json"); err != nil {
		return err
	}
	if err := jobexec.CheckProgram(c.Args().First()); err != nil {
		return cannotStart(c.Args().First(), err)
	}
	return nil
}

func cannotStart(name string, err error) error {
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return exitCannotRun.Errorf("%s cannot be run: %w", name, err)
	case jobexec.CheckProgram(name) == nil:
		return exitNotFound.Errorf("%s cannot be run: its interpreter was not found; check its #! line", name)
	}
	return exitNotFound.Errorf("%s: command not found", name)
}

// awaitStart returns the last snapshot before the command starts. With neither --ipus nor --wait it does not wait.
func awaitStart(c *urfave.Context, host *cli.Host, waiter *jobexec.Waiter) (*telemetry.Snapshot, error) {
	first, err := waiter.Host.Snapshot(c.Context)
	switch {
	case err != nil || !c.IsSet("ipus") && !c.IsSet("wait"):
		return first, err
	case len(first.Devices) == 0:
		return nil, host.NoIPUs(&first.Host)
	}
	if first.Record.Error != "" {
		cli.Note(c, "an IPU may be drained unnoticed, since the cards' record cannot be read: %s", first.Record.Error)
	}
	last, err := waiter.Wait(c.Context, first)
	if err != nil {
		return nil, err
	}
	for _, d := range last.Devices {
		if inService := d.WithoutDrains(); !d.Available && inService.Available && d.MayUse() {
			cli.Note(c, "%s is drained, and only a scheduler or a container can keep the command from choosing it", &d)
		}
	}
	return last, nil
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

// writeExecJSON writes to stdout if there is no file.
func writeExecJSON(c *urfave.Context, file *userfile.Output, follower *jobexec.Follower, code int) error {
	var jobs []accounting.Job
	if job := follower.Job(); job != nil {
		jobs = append(jobs, *job)
	}
	document := struct {
		jobreport.Document
		ExitCode int `json:"exit_code"`
	}{jobreport.NewDocument(jobs, follower.Gaps...), code}
	if file == nil {
		return cli.PrintJSON(c.App.Writer, document)
	}
	if err := cli.PrintJSON(file, document); err != nil {
		return err
	}
	return file.Commit()
}
