// Package gcrun is the gc-run command.
package gcrun

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:  "gc-run",
		Usage: "build programs for IPUs, run them, and see where their time and memory go",
		UsageText: "gc-run [options] PROGRAM.yaml|PROGRAM.gcx\n" +
			"gc-run build [options] PROGRAM.yaml\n" +
			"gc-run inspect [options] FILE\n" +
			"gc-run exec [options] -- COMMAND [ARG...]",
		Description: "Attaches to a device, loads a program, feeds its streams and runs it.\n" +
			"Programs run only on the simulator. Loading a real IPU is not implemented,\n" +
			"because it cannot be checked without a card.\n\n" +
			"  gc-run --sim c600x8 examples/skeleton/skeleton.yaml --fill TO_IPU=1 --out FROM_IPU=y.npy --summary",
		Flags:  slices.Concat([]urfave.Flag{ipusFlag()}, runFlags(), cli.HostFlags()),
		Action: run,
		Commands: []*urfave.Command{
			buildCommand(),
			inspectCommand(),
			execCommand(),
		},
	}
}

func ipusFlag() urfave.Flag {
	return &urfave.IntFlag{Name: "ipus", Usage: "use `N` IPUs", DefaultText: "what the program says, or 1"}
}

// runFlags returns the flags that apply only to running a program, and not to a subcommand.
func runFlags() []urfave.Flag {
	const streams = "Streams:"
	const reports = "Reports:"
	repeatable := func(name, category, usage string) urfave.Flag {
		return &urfave.StringSliceFlag{Name: name, Category: category, Usage: usage, KeepSpace: true}
	}
	return []urfave.Flag{
		cli.DeviceFlag("run on these, not on the first free device"),
		cli.DurationFlag("wait", 0, "keep trying for up to this `DURATION` while the devices are busy"),
		repeatable("program", "", "run the programs with these `NAMES` instead of those under run:"),
		&urfave.Int64Flag{Name: "max-cycles", Usage: "stop after `N` cycles, and show where it stopped", DefaultText: "no limit"},
		&urfave.BoolFlag{Name: "unchecked", Usage: "turn the checks off: let a vertex use any memory, and undefined values"},
		&urfave.BoolFlag{Name: "check-all", Usage: "look for undefined values in every run of every vertex, which is slow"},
		repeatable("in", streams, "feed `NAME=FILE`: .npy, raw little-endian, or - for stdin"),
		repeatable("fill", streams, "feed `NAME=VALUE` to every element"),
		repeatable("out", streams, "write `NAME=FILE`: .npy, raw for other names, or - to print"),
		&urfave.StringFlag{
			Name: "trace", Category: reports,
			Usage: "print each instruction that `TILE[:WORKER]` runs, and what it changes",
		},
		&urfave.BoolFlag{Name: "summary", Category: reports, Usage: "print where the cycles and the memory went"},
		&urfave.StringFlag{
			Name: "profile", Category: reports, TakesFile: true,
			Usage: "print the summary, and write report.html, a trace, a pprof profile and JSON into `DIR`",
		},
	}
}

// programFile checks the command line of a run or a build, and returns its one operand.
func programFile(c *urfave.Context) (string, error) {
	path := c.Args().First()
	switch {
	case c.NArg() == 0:
		return "", cli.ExitUsage.Errorf("name a program file; see %s --help", c.Command.HelpName)
	case c.NArg() > 1:
		return "", cli.ExitUsage.Errorf("name one program file, not %q; see %s --help", c.Args().Slice(), c.Command.HelpName)
	case hasExtension(path, ".s", ".cpp", ".gp"):
		return "", userfile.Errorf(path, 0, "this is a codelet, not a program file; "+
			"write one in YAML that names its listing (from popc -S) under `codelets:`")
	default:
		return path, checkFlagValues(c)
	}
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// checkFlagValues refuses flag values and logging variables that are wrong for every program.
func checkFlagValues(c *urfave.Context) error {
	for _, flag := range []string{"ipus", "max-cycles"} {
		if c.IsSet(flag) && c.Int64(flag) < 1 {
			return cli.ExitUsage.Errorf("--%s must be at least 1", flag)
		}
	}
	for _, flag := range []string{"profile", "keep", "output"} {
		if err := checkOutputFlag(c, flag); err != nil {
			return err
		}
	}
	if c.Bool("unchecked") && c.Bool("check-all") {
		return cli.ExitUsage.Errorf("give only one of --unchecked and --check-all")
	}
	if err := engine.CheckLogging(); err != nil {
		return cli.ExitUsage.Errorf("%w", err)
	}
	return nil
}

// checkOutputFlag refuses a path that is surely a mistake.
func checkOutputFlag(c *urfave.Context, flag string) error {
	path := c.String(flag)
	takesFolder := flag == "profile" || flag == "keep"
	switch {
	case c.IsSet(flag) && path == "":
		return cli.ExitUsage.Errorf("--%s is empty; give a path", flag)
	case path == "-" && takesFolder:
		return cli.ExitUsage.Errorf("--%s writes several files, so it cannot write to stdout; name a folder", flag)
	}
	return nil
}

// runInterruptibly runs work that may block forever on a terminal or a pipe. At Ctrl-C it returns without waiting, so
// the work must need no cleanup, and the caller must end the command.
func runInterruptibly(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
