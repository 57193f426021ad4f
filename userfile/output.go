package userfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// Output is a file that the user asked for. It appears whole, at Commit, or not at all.
type Output struct {
	*bufio.Writer
	path    string
	pending *renameio.PendingFile
	held    *bytes.Buffer // instead, for a pipe or a device, which must be written to and not replaced
}

// Create starts an output, and fails at once if its folder cannot take it. Call Discard when done with it.
func Create(path string) (*Output, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil, Errorf(path, 0, "is a folder; name a file")
	case err == nil && (!info.Mode().IsRegular() || namesDescriptor(path)):
		held := new(bytes.Buffer)
		return &Output{Writer: bufio.NewWriter(held), path: path, held: held}, nil
	}
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	pending, err := renameio.NewPendingFile(target,
		renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, readError(path, err)
	}
	return &Output{Writer: bufio.NewWriterSize(pending, 64<<10), path: path, pending: pending}, nil
}

// namesDescriptor says whether a path such as /dev/stdout stands for a file that the shell has opened already.
func namesDescriptor(path string) bool {
	path = filepath.Clean(path)
	return slices.Contains([]string{"/dev/stdout", "/dev/stderr"}, path) ||
		slices.Contains([]string{"/dev/fd", "/proc/self/fd"}, filepath.Dir(path))
}

// IsStream says whether the path is a pipe or a device, whose reader can hold up Commit.
func (o *Output) IsStream() bool { return o.held != nil }

// Commit puts the file in place.
func (o *Output) Commit() error {
	if err := o.Flush(); err != nil {
		return err
	}
	if o.pending != nil {
		return o.pending.CloseAtomicallyReplace()
	}
	file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = o.held.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Discard drops what was written, unless it has been committed.
func (o *Output) Discard() {
	if o.pending != nil {
		_ = o.pending.Cleanup()
	}
}

// Write makes an Output of what write produces.
func Write(path string, write func(io.Writer) error) error {
	output, err := Create(path)
	if err != nil {
		return err
	}
	defer output.Discard()
	if err := write(output); err != nil {
		return err
	}
	return output.Commit()
}
