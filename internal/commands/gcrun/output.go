package gcrun

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"example.com/gctools/userfile"
)

// output is where a stream from the device goes. Nothing shows there before commit.
type output struct {
	stream
	path string
	file *userfile.Output // nil for stdout
	held []byte           // for stdout
}

func newOutput(s stream, path string) (*output, error) {
	if path == "-" {
		return &output{stream: s}, nil
	}
	file, err := userfile.Create(path)
	if err != nil {
		return nil, err
	}
	if isNPY(path) {
		_, _ = file.Write(npyHeader(s.Type, s.allShape())) // the writer keeps an error for commit
	}
	return &output{stream: s, path: path, file: file}, nil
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
		if o.Name == name && o.file == nil {
			o.held = append(o.held, transfer...)
		} else if o.Name == name {
			if _, err := o.file.Write(transfer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (all outputs) anyPrinted() bool {
	return slices.ContainsFunc(all, func(o *output) bool { return o.file == nil })
}

func (all outputs) commit(stdout io.Writer) error {
	var printed outputs
	for _, o := range all {
		if o.file == nil {
			printed = append(printed, o)
		} else if err := o.file.Commit(); err != nil {
			return err
		}
	}
	for _, o := range printed {
		if err := o.print(stdout, len(printed) > 1); err != nil {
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
