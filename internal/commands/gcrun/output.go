package gcrun

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"example.com/gctools/internal/userfile"
)

const writeBufferBytes = 64 << 10

// output is where a stream from the device goes. Unless it is live, nothing is written there before commit.
type output struct {
	stream
	path string

	file  *userfile.Output // nil for a printed output
	spool userfile.Spool   // the transfers of a printed output
	sink  *bufio.Writer    // takes the transfers, and leads to the file or the spool

	// A live output is written as the run goes, and its sink leads to stdout or to pipe.
	live bool
	pipe *os.File
}

// newOutput checks that the path can be written to.
func newOutput(s stream, path string) (*output, error) {
	o := &output{stream: s, path: path}
	if o.printed() {
		o.sink = bufio.NewWriterSize(&o.spool, writeBufferBytes)
		return o, nil
	}
	file, err := userfile.Create(path)
	if err != nil {
		return nil, err
	}
	o.file = file
	o.sink = file.Writer
	return o, nil
}

func (o *output) printed() bool { return o.path == "-" }

// isStream says whether the output goes to stdout, a pipe or a device, whose reader can block it.
func (o *output) isStream() bool { return o.printed() || o.file.IsStream() }

// startLive makes the output pass each transfer on at once. Opening a named pipe waits for its reader.
func (o *output) startLive(ctx context.Context, stdout io.Writer) error {
	destination := stdout
	if !o.printed() {
		pipe, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		o.pipe = pipe
		destination = pipe
	}
	// If the reader exits, a write must fail instead of killing the process, which still has to release its devices.
	signal.Ignore(syscall.SIGPIPE)
	o.live = true
	o.sink = bufio.NewWriterSize(interruptibleWriter{ctx, destination}, writeBufferBytes)
	return nil
}

// interruptibleWriter is a writer whose blocked Write returns at Ctrl-C.
type interruptibleWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w interruptibleWriter) Write(data []byte) (int, error) {
	err := runInterruptibly(w.ctx, func() error {
		_, err := w.to.Write(data)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(data), nil
}

func (o *output) write(transfer []byte) error {
	if o.live && o.printed() {
		return o.printTransfer(o.sink, transfer)
	}
	_, err := o.sink.Write(transfer)
	return err
}

// printTransfer writes a line for each element of a vector, or for each row of anything with more dimensions.
func (o *output) printTransfer(out *bufio.Writer, transfer []byte) error {
	size := o.Type.Size()
	columns := 1
	if shape := o.totalShape(); len(shape) > 1 {
		columns = shape[len(shape)-1]
	}
	for row := range slices.Chunk(transfer, columns*size) {
		for i := 0; i < len(row); i += size {
			separator := byte(' ')
			if i+size == len(row) {
				separator = '\n'
			}
			text := append(out.AvailableBuffer(), o.Type.Decode(row[i:]).String()...)
			if _, err := out.Write(append(text, separator)); err != nil {
				return err
			}
		}
	}
	return nil
}

// printSpool prints all the transfers that were held back.
func (o *output) printSpool(stdout io.Writer, withName bool) error {
	out := bufio.NewWriterSize(stdout, writeBufferBytes)
	if withName {
		fmt.Fprintf(out, "# %s\n", o.Name)
	}
	held := bufio.NewReaderSize(o.spool.Reader(), writeBufferBytes)
	transfer := make([]byte, o.Bytes)
	for range o.transfers {
		if _, err := io.ReadFull(held, transfer); err != nil {
			return err
		}
		if err := o.printTransfer(out, transfer); err != nil {
			return err
		}
	}
	return out.Flush()
}

// outputs are those of one run.
type outputs []*output

// start prepares the outputs for their first transfer. A large output to stdout or a pipe is live if it is the only
// output. With several outputs all are buffered, so that one slow or closed reader cannot affect the others.
func (all outputs) start(ctx context.Context, stdout io.Writer) error {
	if len(all) == 1 && all[0].isStream() && all[0].totalBytes() > userfile.SpoolMemory {
		if err := all[0].startLive(ctx, stdout); err != nil {
			return err
		}
	}
	for _, o := range all {
		if hasExtension(o.path, ".npy") {
			_, _ = o.sink.Write(npyHeader(o.Type, o.totalShape())) // Flush reports any error
		}
	}
	return nil
}

// write gives a transfer to each output of its stream.
func (all outputs) write(name string, transfer []byte) error {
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

func (all outputs) live() bool { return len(all) == 1 && all[0].live }

// useStdout says whether any output goes to stdout, as - or under a name such as /dev/stdout.
func (all outputs) useStdout() bool {
	stdout, _ := os.Stdout.Stat() // A closed stdout is the same as no file.
	return slices.ContainsFunc(all, func(o *output) bool {
		target, err := os.Stat(o.path)
		return o.printed() || err == nil && o.path != os.DevNull && os.SameFile(target, stdout)
	})
}

// commit writes the files first, and then the pipes and stdout, which may block forever if nobody reads them.
func (all outputs) commit(ctx context.Context, stdout io.Writer) error {
	var files, pipes, printed outputs
	for _, o := range all {
		if err := o.sink.Flush(); err != nil {
			return err
		}
		switch {
		case o.live:
		case o.printed():
			printed = append(printed, o)
		case o.isStream():
			pipes = append(pipes, o)
		default:
			files = append(files, o)
		}
	}
	for _, o := range files {
		if err := o.file.Stage(); err != nil { // a full disk then replaces none of the old files
			return err
		}
	}
	for _, o := range files {
		if err := o.file.Commit(); err != nil {
			return err
		}
	}
	for _, o := range pipes {
		if err := runInterruptibly(ctx, o.file.Commit); err != nil {
			return err
		}
	}
	for _, o := range printed {
		if err := runInterruptibly(ctx, func() error { return o.printSpool(stdout, len(printed) > 1) }); err != nil {
			return err
		}
	}
	return nil
}

// abandon ends the outputs of a run that failed. If there is a live output, it adds to the error that the output is
// incomplete.
func (all outputs) abandon(cause error) error {
	if !all.live() {
		return cause
	}
	_ = all[0].sink.Flush() // so that it ends with a whole transfer, if its reader is still there
	return errors.Join(cause, fmt.Errorf("the output of stream %s is incomplete", all[0].Name))
}

func (all outputs) close() {
	for _, o := range all {
		_ = o.spool.Close()
		if o.file != nil {
			o.file.Discard()
		}
		if o.pipe != nil {
			_ = o.pipe.Close()
		}
	}
}
