package gcrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/internal/chip/poplarfile"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
)

// job is one run of an executable. prepare checks all that can be checked before a device is attached.
type job struct {
	executable *engine.Executable
	programs   []string
	streams    streams
	trace      *engine.Trace

	cycles       int64
	falseReturns []engine.FalseReturns
	profile      *profile.Profile // once it has run, if one was asked for
}

func run(c *urfave.Context) error {
	path, err := programFile(c)
	if err != nil {
		return err
	}
	var stop context.CancelFunc
	c.Context, stop = cli.EndAtHangUp(c.Context)
	defer stop()

	// Read the file before opening the host, so that errors in it are reported even on a machine with no IPUs.
	var source programSource
	err = runInterruptibly(c.Context, func() (err error) {
		source, err = readProgram(c, path)
		return err
	})
	if err != nil {
		return err
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()
	devices, err := chooseDevices(c, host)
	if err != nil {
		return err
	}
	j := job{executable: source.executable}
	if source.graph != nil {
		ipus := cmp.Or(c.Int("ipus"), source.graph.IPUs)
		j.executable, err = compile(c, source.graph, devices.options(ipus))
		if err != nil {
			return err
		}
	}
	if err := devices.check(path, j.executable); err != nil {
		return err
	}
	if err := runInterruptibly(c.Context, func() error { return j.prepare(c, path) }); err != nil {
		return err
	}
	defer j.streams.close()
	return j.attachAndRun(c, host, devices)
}

// attachAndRun attaches to the devices, runs the programs and releases the devices. Then it writes the results.
func (j *job) attachAndRun(c *urfave.Context, host *cli.Host, devices *deviceChoice) error {
	endAttach := engine.StartPhase("attach")
	lease, err := devices.attach(c, host, j.executable)
	if err != nil {
		return err
	}
	runErr := j.run(c, lease, endAttach())
	// Release the devices before printing the buffered output, because a pager could block the printing.
	closeErr := lease.Close()
	if runErr == nil {
		runErr = j.streams.outputs.commit(c.Context, c.App.Writer)
	} else {
		runErr = j.streams.outputs.abandon(runErr)
	}
	if runErr == nil {
		cli.Note(c, "ran %s on %s of simulated host %s: %d cycles",
			strings.Join(j.programs, ", "), describeDevices(lease.Devices), host.Name, j.cycles)
	}
	return errors.Join(runErr, closeErr, j.report(c))
}

// programSource is the file that the user named. Exactly one field is set.
type programSource struct {
	graph      *engine.Graph // can be compiled only when the devices are known
	executable *engine.Executable
}

func readProgram(c *urfave.Context, path string) (programSource, error) {
	if err := poplarfile.Refuse(path); err != nil {
		return programSource{}, err
	}
	if !engine.IsExecutable(path) {
		graph, err := engine.ReadGraph(path)
		return programSource{graph: graph}, err
	}
	executable, err := engine.OpenExecutable(c.Context, path)
	if ipus := c.Int("ipus"); err == nil && ipus != 0 && ipus != executable.IPUs() {
		err = userfile.Errorf(path, 0, "it is built with --ipus %d; build it again with --ipus %d", executable.IPUs(), ipus)
	}
	return programSource{executable: executable}, err
}

func (j *job) prepare(c *urfave.Context, path string) error {
	for _, names := range c.StringSlice("program") {
		if _, err := j.executable.Work(names); err == nil { // a name may have a comma in it
			j.programs = append(j.programs, names)
			continue
		}
		for name := range strings.SplitSeq(names, ",") {
			j.programs = append(j.programs, strings.TrimSpace(name))
		}
	}
	if j.programs == nil {
		j.programs = j.executable.DefaultRun()
	}
	if len(j.programs) == 0 {
		return userfile.Errorf(path, 0, "it does not say which programs to run; add `run: [NAME, ...]`, or give --program")
	}
	work, err := j.executable.Work(j.programs...)
	if err != nil {
		return cli.ExitUsage.Errorf("--program: %w", err)
	}
	j.trace, err = traceFlag(c, j.executable)
	if err != nil {
		return err
	}
	if dir := c.String("profile"); dir != "" { // before the outputs, which may be in this folder
		if err := makeFolder(dir); err != nil {
			return err
		}
	}
	j.streams = streams{executable: j.executable, work: work}
	return j.streams.open(c, path)
}

func (j *job) run(c *urfave.Context, lease *devicemgr.Lease, attaching engine.Phase) error {
	var stopProgress func()
	options := engine.LoadOptions{
		MaxCycles: c.Int64("max-cycles"),
		Profile:   c.Bool("summary") || c.IsSet("profile"),
		Unchecked: c.Bool("unchecked"),
		CheckAll:  c.Bool("check-all"),
		Trace:     j.trace,
		Warn: func(warning string) {
			stopProgress()
			cli.Note(c, "warning: %s", warning)
		},
		Print: func(line string) {
			stopProgress() // the bar would overwrite the line
			fmt.Fprintln(c.App.ErrWriter, line)
		},
	}
	e, err := engine.Load(c.Context, j.executable, lease.Attachments, options)
	if err != nil {
		return fmt.Errorf("attached to %s, but cannot load the program: %w", describeDevices(lease.Devices), err)
	}
	if err := j.streams.connect(e); err != nil {
		return err
	}
	terminal := c.App.ErrWriter
	if j.streams.outputs.live() && isTerminal(c.App.Writer) && j.streams.outputs.useStdout() {
		terminal = io.Discard // the bar would overwrite the numbers
	}
	stopProgress = showProgress(terminal, func(elapsed time.Duration) string {
		return progressLine(e.StepsDone(), j.streams.work.Steps, elapsed)
	})
	// If the reader of a trace closes its pipe, SIGPIPE must not kill the run and lose the outputs and the tiles' state.
	// An output that is written during the run ignores that signal already.
	if !j.streams.outputs.live() {
		brokenPipe := make(chan os.Signal, 1)
		signal.Notify(brokenPipe, syscall.SIGPIPE)
		defer signal.Stop(brokenPipe)
	}
	for _, program := range j.programs {
		err = e.Run(c.Context, program)
		if err != nil {
			err = fmt.Errorf("program %s stopped: %w%s", program, err, advise(err, lease))
			break
		}
	}
	stopProgress()
	if j.trace != nil && e.TracedLines() == 0 {
		cli.Note(c, "--trace %s listed nothing, because nothing ran there", c.String("trace"))
	}

	j.cycles = e.Cycles()
	j.falseReturns = e.FalseReturns()
	if options.Profile { // even if the run failed, because the profile may show why
		var profileErr error
		j.profile, profileErr = profile.New(e, attaching)
		return errors.Join(err, profileErr)
	}
	return err
}

// advise says what to do about a run that stopped, on further lines.
func advise(err error, lease *devicemgr.Lease) (advice string) {
	fault, isFault := errors.AsType[*engine.Fault](err)
	switch {
	case errors.Is(err, engine.ErrCycleLimit):
		advice = "\nIf the program should take that long, raise --max-cycles."
	case isFault && fault.OnChip.FailedCheck:
		advice = "\nA chip would not notice this. To run without the checks, add --unchecked."
	case isFault && fault.OnChip.OutOfStack:
		advice = "\nIf the code needs that much, raise `stack: BYTES` in the program file."
	}
	if isFault {
		advice += fmt.Sprintf("\nThe simulated tiles stay as they stopped; see gc-info -d %s --tile-status %d",
			lease.Devices[fault.IPU].Address, fault.OnChip.Tile)
	}
	return advice
}

func (j *job) report(c *urfave.Context) error {
	if j.profile == nil { // the summary would have these lines
		for _, returns := range j.falseReturns {
			cli.Note(c, "%v", returns)
		}
		return nil
	}
	if dir := c.String("profile"); dir != "" {
		if err := j.profile.WriteDir(dir); err != nil {
			return err
		}
		defer cli.Note(c, "the profile is in %s; open %s in a browser", dir, filepath.Join(dir, "report.html"))
	}
	if j.streams.outputs.useStdout() { // keep the summary out of the data
		return j.profile.WriteSummary(c.App.ErrWriter)
	}
	return j.profile.WriteSummary(c.App.Writer)
}
