package gcrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/userfile"
)

// job is a run of which everything that can be checked without a device has been.
type job struct {
	executable *engine.Executable
	programs   []string
	streams    streams

	cycles  int64
	profile *profile.Profile // once it has run, if one was asked for
}

func run(c *urfave.Context) error {
	path, err := programFile(c)
	if err != nil {
		return err
	}
	var stop context.CancelFunc
	c.Context, stop = cli.EndAtHangUp(c.Context)
	defer stop()

	// The file comes first, so that its faults show on a machine with no IPUs too.
	var executableFor func(*choice) (*engine.Executable, error)
	err = unlessInterrupted(c.Context, func() (err error) {
		executableFor, err = readProgram(c, path)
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
	var j job
	j.executable, err = executableFor(devices)
	if err != nil {
		return err
	}
	if err := devices.check(path, j.executable); err != nil {
		return err
	}
	if err := unlessInterrupted(c.Context, func() error { return j.prepare(c, path) }); err != nil {
		return err
	}
	defer j.streams.close()

	endAttach := engine.StartPhase("attach")
	lease, err := devices.attach(c, host, j.executable)
	if err != nil {
		return err
	}
	runErr := j.run(c, lease, endAttach())
	// The devices are free before what was held back is printed, which a pager could hold up.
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

// readProgram reads an executable or a program file. The second can be compiled only when the devices are known.
func readProgram(c *urfave.Context, path string) (func(*choice) (*engine.Executable, error), error) {
	ipus := c.Int("ipus")
	if !engine.IsExecutable(path) {
		graph, err := engine.ReadGraph(path)
		return func(devices *choice) (*engine.Executable, error) {
			return compile(c, graph, devices.options(cmp.Or(ipus, graph.IPUs)))
		}, err
	}
	executable, err := engine.OpenExecutable(c.Context, path)
	if err == nil && ipus != 0 && ipus != executable.IPUs() {
		err = userfile.Errorf(path, 0, "it is built with --ipus %d; build it again with --ipus %d", executable.IPUs(), ipus)
	}
	return func(*choice) (*engine.Executable, error) { return executable, nil }, err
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
	if dir := c.String("profile"); dir != "" { // first, since outputs may go there too
		if err := makeFolder(dir); err != nil {
			return err
		}
	}
	j.streams = streams{executable: j.executable, work: work}
	return j.streams.open(c, path)
}

func (j *job) run(c *urfave.Context, lease *devicemgr.Lease, attaching engine.Phase) error {
	options := engine.LoadOptions{MaxCycles: c.Int64("max-cycles"), Profile: c.Bool("summary") || c.IsSet("profile")}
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
	stop := showProgress(terminal, func(elapsed time.Duration) string {
		return progressLine(e.StepsDone(), j.streams.work.Steps, elapsed)
	})
	for _, program := range j.programs {
		err = e.Run(c.Context, program)
		if err != nil {
			err = fmt.Errorf("program %s stopped: %w%s", program, err, advise(err, lease))
			break
		}
	}
	stop()

	j.cycles = e.Cycles()
	if options.Profile { // also of a run that stopped, since its cycles may say why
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
	if j.profile == nil {
		return nil
	}
	if dir := c.String("profile"); dir != "" {
		if err := j.profile.WriteDir(dir); err != nil {
			return err
		}
		defer cli.Note(c, "the profile is in %s; open %s in a browser", dir, filepath.Join(dir, "report.html"))
	}
	if j.streams.outputs.useStdout() { // what reads the numbers expects nothing else
		return j.profile.WriteSummary(c.App.ErrWriter)
	}
	return j.profile.WriteSummary(c.App.Writer)
}
