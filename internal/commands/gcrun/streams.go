package gcrun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/internal/commands/cli"
)

// streams is the host's end of each stream. All of it is checked before a device is taken.
type streams struct {
	executable *engine.Executable
	work       engine.Work
	inputs     map[string]*input
	outputs    outputs
	stdinTaken bool
}

// open opens the inputs and outputs that --in, --fill and --out name.
func (s *streams) open(c *urfave.Context, program string) error {
	s.inputs = map[string]*input{}
	for _, flag := range []string{"in", "fill", "out"} {
		for _, setting := range c.StringSlice(flag) {
			if err := s.add(c, flag, setting, program); err != nil {
				return cli.ExitUsage.Errorf("--%s %s: %w", flag, strings.SplitN(setting, "=", 2)[0], err)
			}
		}
	}
	for _, info := range s.executable.Streams() {
		if info.ToDevice && s.work.Transfers[info.Name] > 0 && s.inputs[info.Name] == nil {
			return cli.ExitUsage.Errorf("nothing feeds stream %s; add --in %[1]s=FILE or --fill %[1]s=VALUE", info.Name)
		}
	}
	return s.outputs.start(c.Context, c.App.Writer)
}

func (s *streams) close() {
	for _, in := range s.inputs {
		in.close()
	}
	s.outputs.close()
}

func (s *streams) add(c *urfave.Context, flag, setting, program string) error {
	name, value, _ := strings.Cut(setting, "=")
	if value == "" && flag == "fill" {
		return errors.New("write a stream's name, = and a number")
	}
	if value == "" {
		return errors.New("write a stream's name, = and a file")
	}
	info, err := s.executable.Stream(name)
	if err != nil {
		return err
	}
	stream := stream{info, s.work.Transfers[name]}
	switch {
	case info.ToDevice && flag == "out":
		return errors.New("this stream goes to the device; feed it with --in or --fill")
	case !info.ToDevice && flag != "out":
		return errors.New("this stream comes from the device; read it with --out")
	case flag != "fill" && hasExtension(value, ".txt", ".csv", ".tsv", ".json", ".npz"):
		// Such a file would be read as raw elements. If its size happened to fit, the results would be silently wrong.
		return fmt.Errorf("a stream's file is .npy or raw, not %s; NumPy converts it, and --out NAME=- prints text",
			filepath.Ext(value))
	case flag == "out":
		return s.addOutput(stream, value, program)
	case s.inputs[name] != nil:
		return errors.New("this stream is fed twice")
	case stream.transfers == 0:
		cli.Note(c, "the programs that run never copy stream %s", name)
	}
	in, err := s.newInput(c, stream, flag, value)
	if err != nil {
		return err
	}
	s.inputs[name] = in
	return nil
}

func (s *streams) newInput(c *urfave.Context, stream stream, flag, value string) (*input, error) {
	if flag == "fill" {
		return stream.fill(value)
	}
	if value == "-" && s.stdinTaken {
		return nil, errors.New("stdin can feed only one stream")
	}
	s.stdinTaken = s.stdinTaken || value == "-"
	return stream.open(value, c.App.Reader)
}

func (s *streams) addOutput(stream stream, path, program string) error {
	if stream.transfers == 0 {
		return errors.New("the programs that run never copy this stream; add one that does to --program")
	}
	for _, other := range s.outputs {
		if !other.printed() && resolvePath(other.path) == resolvePath(path) {
			return fmt.Errorf("stream %s goes to %s already", other.Name, path)
		}
	}
	if path != "-" {
		if err := refuseToOverwrite(path, program, s.executable); err != nil {
			return err
		}
	}
	o, err := newOutput(stream, path)
	if err != nil {
		return err
	}
	s.outputs = append(s.outputs, o)
	return nil
}

// resolvePath names the file that an output would replace, also through symbolic links.
func resolvePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return path // /dev/stdout and /dev/stderr may be one terminal
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

// connect connects each stream to its input or outputs. Data from the device that has no --out is discarded.
func (s *streams) connect(e *engine.Engine) error {
	var errs []error
	for _, info := range s.executable.Streams() {
		if in := s.inputs[info.Name]; in != nil {
			errs = append(errs, e.ConnectCallback(info.Name, in.send))
		} else if !info.ToDevice {
			take := func(transfer []byte) error { return s.outputs.write(info.Name, transfer) }
			errs = append(errs, e.ConnectCallback(info.Name, take))
		}
	}
	return errors.Join(errs...)
}
