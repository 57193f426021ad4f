package gcrun

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"example.com/gctools/userfile"
)

// output is where a stream from the device goes. Nothing shows there before commit.
type output struct {
	stream
	path string
	file *userfile.Output // from the first transfer on, so that a run that is killed before it leaves nothing behind
	held []byte           // instead, for stdout
}

// newOutput checks that the path can be written to.
func newOutput(s stream, path string) (*output, error) {
	o := &output{stream: s, path: path}
	if o.printed() {
		return o, nil
	}
	trial, err := userfile.Create(path)
	if err == nil {
		trial.Discard()
	}
	return o, err
}

func (o *output) printed() bool { return o.path == "-" }

func (o *output) write(transfer []byte) (err error) {
	if o.printed() {
		o.held = append(o.held, transfer...)
		return nil
	}
	if o.file == nil {
		if o.file, err = userfile.Create(o.path); err != nil {
			return err
		}
		if hasExtension(o.path, ".npy") {
			_, _ = o.file.Write(npyHeader(o.Type, o.allShape())) // the writer keeps an error
		}
	}
	_, err = o.file.Write(transfer)
	return err
}

// print writes a line for each element of a vector, or for each row of anything with more dimensions.
func (o *output) print(stdout io.Writer, withName bool) error {
	out := bufio.NewWriter(stdout)
	if withName {
		fmt.Fprintf(out, "# %s\n", o.Name)
	}
	size, columns := o.Type.Size(), 1
	if shape := o.allShape(); len(shape) > 1 {
		columns = shape[len(shape)-1]
	}
	for row := range slices.Chunk(o.held, columns*size) {
		for i := 0; i < len(row); i += size {
			separator := byte(' ')
			if i+size == len(row) {
				separator = '\n'
			}
			_, _ = out.Write(append(append(out.AvailableBuffer(), o.Type.Decode(row[i:]).String()...), separator))
		}
	}
	return out.Flush()
}

// outputs are those of one run.
type outputs []*output

// take gives a transfer to each output of its stream.
func (all outputs) take(name string, transfer []byte) error {
	for _, o := range all {
		if o.Name != name {
			continue
		}
		if err := o.write(transfer); err != nil {
			return err
		}
	}
	return nil
}

func (all outputs) anyPrinted() bool { return slices.ContainsFunc(all, (*output).printed) }

// commit puts the files in place, and then turns to pipes and stdout, whose readers may never come.
func (all outputs) commit(ctx context.Context, stdout io.Writer) error {
	var files, pipes, printed outputs
	for _, o := range all {
		switch {
		case o.printed():
			printed = append(printed, o)
		case o.file.IsStream():
			pipes = append(pipes, o)
		default:
			files = append(files, o)
			if err := o.file.Flush(); err != nil { // a full disk then replaces none of the old files
				return err
			}
		}
	}
	for _, o := range files {
		if err := o.file.Commit(); err != nil {
			return err
		}
	}
	for _, o := range pipes {
		if err := unlessInterrupted(ctx, o.file.Commit); err != nil {
			return err
		}
	}
	for _, o := range printed {
		if err := unlessInterrupted(ctx, func() error { return o.print(stdout, len(printed) > 1) }); err != nil {
			return err
		}
	}
	return nil
}

func (all outputs) discard() {
	for _, o := range all {
		if o.file != nil {
			o.file.Discard()
		}
	}
}
