package userfile

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// Output is a file that the user asked for. It is either written completely, by Commit, or not at all. Until Stage or
// Commit its bytes are in a Spool, so a killed process leaves no partial file.
type Output struct {
	*bufio.Writer
	path   string
	stream bool // the path is a pipe or a device, which must be written to and not replaced
	public bool // every user must be able to read it
	spool  Spool
	staged *renameio.PendingFile
}

// Create starts an output. It fails at once if the folder is not writable. Call Discard when done with it.
func Create(path string) (*Output, error) {
	o := &Output{path: path}
	err := o.start()
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (o *Output) start() error {
	path := o.path
	o.Writer = bufio.NewWriterSize(&o.spool, 64<<10)
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return Errorf(path, 0, "is a folder; name a file")
	case err == nil && (!info.Mode().IsRegular() || namesDescriptor(path)):
		o.stream = true
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		o.path = resolved
	}
	o.spool.Dir = filepath.Dir(o.path)
	trial, err := o.createTemporary()
	if err != nil {
		return readError(path, err)
	}
	return trial.Cleanup()
}

// createTemporary makes the file that will be renamed to the output's path.
func (o *Output) createTemporary() (*renameio.PendingFile, error) {
	beside := renameio.WithTempDir(filepath.Dir(o.path))
	if o.public {
		return renameio.NewPendingFile(o.path, beside, renameio.WithStaticPermissions(publicFileMode))
	}
	return renameio.NewPendingFile(o.path, beside, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}

// namesDescriptor says whether a path such as /dev/stdout stands for a file that the shell has opened already.
func namesDescriptor(path string) bool {
	path = filepath.Clean(path)
	return slices.Contains([]string{"/dev/stdout", "/dev/stderr"}, path) ||
		slices.Contains([]string{"/dev/fd", "/proc/self/fd"}, filepath.Dir(path))
}

// IsStream says whether the path is a pipe or a device, whose reader can block Commit.
func (o *Output) IsStream() bool { return o.stream }

// Stage does the part of Commit that needs disk space. A caller with several outputs stages all of them first, so that
// a full disk replaces none. Nothing may be written after Stage.
func (o *Output) Stage() error {
	if err := o.Flush(); err != nil {
		return err
	}
	if o.stream || o.staged != nil {
		return nil
	}
	temporary, err := o.createTemporary()
	if err != nil {
		return err
	}
	if _, err := io.Copy(temporary, o.spool.Reader()); err != nil {
		_ = temporary.Cleanup()
		return err
	}
	o.staged = temporary
	return o.spool.Close()
}

// Commit puts the file in place.
func (o *Output) Commit() error {
	if err := o.Stage(); err != nil {
		return err
	}
	if !o.stream {
		return o.staged.CloseAtomicallyReplace()
	}
	file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, o.spool.Reader())
	return errors.Join(err, file.Close())
}

// Discard drops what was written, unless it has been committed.
func (o *Output) Discard() {
	_ = o.spool.Close()
	if o.staged != nil {
		_ = o.staged.Cleanup()
	}
}

// Write creates the file with the contents that write produces. If write fails, the file is not changed.
func Write(path string, write func(io.Writer) error) error {
	return writeOutput(&Output{path: path}, write)
}

func writeOutput(output *Output, write func(io.Writer) error) error {
	if err := output.start(); err != nil {
		return err
	}
	defer output.Discard()
	if err := write(output); err != nil {
		return err
	}
	return output.Commit()
}
