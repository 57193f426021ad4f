package slurm

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/gctools/internal/statedir"
)

// Notes is the folder in which the prolog leaves each job's IPUs for the task prolog and the epilog. A note is a file
// named by the job's id, with one line that Host.Select reads. A job without IPUs has none.
type Notes string

// A Note is what the prolog learned about a job.
type Note struct {
	// IPUs are addresses, or device nodes where the address was not known. It is empty if the prolog could not learn
	// whether the job has any.
	IPUs    []string
	Started time.Time
}

// Write replaces the job's note.
func (n Notes) Write(job string, ipus []string) error {
	if err := statedir.Make(string(n)); err != nil {
		return err
	}
	return statedir.Replace(string(n), job, []byte(strings.Join(ipus, ",")+"\n"))
}

// Read returns the job's note, or nil if it has none.
func (n Notes) Read(job string) (*Note, error) {
	path := filepath.Join(string(n), job)
	info, err := os.Stat(path)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ipus := strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	return &Note{IPUs: ipus, Started: info.ModTime()}, nil
}

// Remove removes the job's note, if it has one.
func (n Notes) Remove(job string) error {
	return ignoreMissing(os.Remove(filepath.Join(string(n), job)))
}

// FirstTime reports whether this is the first call with that name since the folder was made, which in /run is since
// the boot.
func (n Notes) FirstTime(name string) bool {
	err := os.Mkdir(filepath.Join(string(n), "."+name), 0o755)
	return !errors.Is(err, fs.ErrExist)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
