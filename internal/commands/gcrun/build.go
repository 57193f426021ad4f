package gcrun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/internal/chip/poplarfile"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

func buildCommand() *urfave.Command {
	return &urfave.Command{
		Name: "build", Usage: "compile a program file and its codelets into one executable", ArgsUsage: "PROGRAM.yaml",
		Flags: []urfave.Flag{
			&urfave.StringFlag{
				Name: "output", Aliases: []string{"o"}, TakesFile: true, Usage: "write the executable to `FILE`, or with - to stdout",
				DefaultText: "PROGRAM.gcx",
			},
			&urfave.StringFlag{
				Name: "target", Aliases: []string{"arch"}, Usage: "build for `ARCH`: ipu1, ipu2 or ipu21",
				DefaultText: "that of the host's IPUs, or ipu21",
			},
			ipusFlag(),
			&urfave.StringFlag{
				Name: "keep", TakesFile: true,
				Usage: "keep the lowered program, the memory map and the linked code in `DIR`",
			},
		},
		Action: build,
	}
}

func build(c *urfave.Context) error {
	path, err := programFile(c)
	if err != nil {
		return err
	}
	for _, flag := range runFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return cli.ExitUsage.Errorf("--%s is for running a program, not for building it", name)
		}
	}
	if !c.IsSet("output") && isStream(path) {
		return cli.ExitUsage.Errorf("%s gives the executable no name; add -o FILE", path)
	}
	if err := poplarfile.Refuse(path); err != nil {
		return err
	}
	if engine.IsExecutable(path) {
		return userfile.Errorf(path, 0, "this is an executable already; build takes a program file in YAML")
	}
	var graph *engine.Graph
	err = runInterruptibly(c.Context, func() (err error) {
		graph, err = engine.ReadGraph(path)
		return err
	})
	if err != nil {
		return err
	}
	target, err := buildTarget(c)
	if err != nil {
		return err
	}
	executable, err := compile(c, graph, engine.Options{Target: target, IPUs: ipusFlagValue(c)})
	if err != nil {
		return err
	}
	return saveBuild(c, path, executable)
}

// isStream reports whether a path stands for an open file, as /dev/stdin and a shell's <(...) do.
func isStream(path string) bool {
	return slices.Contains([]string{"/dev", "/dev/fd", "/proc/self/fd"}, filepath.Dir(path))
}

// saveBuild writes the executable that was built from the program file at path, and the files for --keep.
func saveBuild(c *urfave.Context, path string, executable *engine.Executable) error {
	output := c.String("output")
	if output == "" {
		output = strings.TrimSuffix(path, filepath.Ext(path)) + ".gcx"
	}
	if err := refuseToOverwrite(output, path, executable); err != nil {
		return err
	}
	if dir := c.String("keep"); dir != "" {
		if err := writeIntermediateFiles(dir, executable); err != nil {
			return err
		}
	}
	if output == "-" {
		return executable.Save(c.App.Writer)
	}
	if err := userfile.Write(output, executable.Save); err != nil {
		return err
	}
	cli.Note(c, "built %s for %d x %s", output, executable.IPUs(), executable.Target().Name)
	return nil
}

// ipusFlagValue returns --ipus, which may come before or after the subcommand, or 0 if it is not set.
func ipusFlagValue(c *urfave.Context) int {
	for _, level := range c.Lineage() {
		if ipus := level.Int("ipus"); ipus != 0 {
			return ipus
		}
	}
	return 0
}

func buildTarget(c *urfave.Context) (tileasm.Target, error) {
	if c.IsSet("target") {
		target, err := tileasm.LookupTarget(c.String("target"))
		if err != nil {
			return target, cli.ExitUsage.Errorf("--target: %w", err)
		}
		return target, nil
	}
	host, err := cli.OpenHost(c)
	if err != nil {
		return tileasm.Target{}, err
	}
	defer host.Close()
	listing, err := host.Listing(c.Context)
	if err != nil { // Building needs no device.
		return targetOf(nil), nil
	}
	return targetOf(listing.Devices), nil
}

// compile compiles the graph, and shows the current phase if that takes long.
func compile(c *urfave.Context, graph *engine.Graph, options engine.Options) (*engine.Executable, error) {
	var line atomic.Pointer[string]
	line.Store(new(""))
	options.Progress = func(phase string, done, total int) {
		line.Store(new(fmt.Sprintf("compiling, phase %d of %d: %s", done+1, total, phase)))
	}
	stopProgress := showProgress(c.App.ErrWriter, func(time.Duration) string { return *line.Load() })
	defer stopProgress()
	return engine.Compile(c.Context, graph, options)
}

func writeIntermediateFiles(dir string, executable *engine.Executable) error {
	if err := makeFolder(dir); err != nil {
		return err
	}
	return errors.Join(
		userfile.Write(filepath.Join(dir, "program.txt"), executable.WriteProgram),
		userfile.Write(filepath.Join(dir, "memory.txt"), executable.WriteMemoryMap),
		userfile.Write(filepath.Join(dir, "code.txt"), executable.WriteCode))
}

func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return userfile.Errorf(dir, 0, "cannot make this folder: %w", errors.Unwrap(err))
	}
	return nil
}

// refuseToOverwrite stops a mistake on the command line from destroying the program's own files.
func refuseToOverwrite(output, program string, executable *engine.Executable) error {
	existing, err := os.Stat(output)
	if err != nil {
		return nil // there is no file to overwrite
	}
	sources := []string{program}
	for _, listing := range executable.Listings() {
		sources = append(sources, listing.Name)
	}
	for _, source := range sources {
		if info, err := os.Stat(source); err == nil && os.SameFile(info, existing) {
			return userfile.Errorf(output, 0, "this is one of the program's own files; name another for the output")
		}
	}
	return nil
}
