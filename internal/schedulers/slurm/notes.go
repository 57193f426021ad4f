package slurm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"example.com/gctools/internal/statedir"
)

// DefaultNotesDir is emptied at each boot.
const DefaultNotesDir = "/run/gctools-slurm"

// Notes is the folder in which the prolog leaves each job's IPUs for the task prolog and the epilog. A note is a file
// named by the job's id, with one line that Host.Select reads. A job without IPUs has none. Only root can write there.
type Notes struct {
	Dir string
	// UID is the user of the job for which the script runs, or -1 if that is not known.
	UID int
	// Private puts new notes in a folder of that user's, which no other can enter.
	Private bool
}

// A Note is what the prolog learned about a job.
type Note struct {
	// IPUs are addresses, or device nodes where the address was not known. It is empty if the prolog could not learn
	// whether the job has any.
	IPUs    []string
	Started time.Time
}

// Prepare makes the folders for a new note. If it cannot let the job's user in, a note may still be written for root.
func (n Notes) Prepare() error {
	if err := statedir.Make(n.Dir); err != nil {
		return err
	}
	info, err := os.Stat(n.Dir)
	if err != nil {
		return err
	}
	mode := info.Mode() | 0o011
	if n.Private {
		mode &^= 0o044
	}
	if mode != info.Mode() {
		err = os.Chmod(n.Dir, mode)
	}
	if n.folder() == n.Dir {
		return err
	}
	return errors.Join(err, makeFolderFor(n.folder(), n.UID))
}

// folder returns where new notes go.
func (n Notes) folder() string {
	if n.Private && n.UID >= 0 {
		return n.userFolder()
	}
	return n.Dir
}

func (n Notes) userFolder() string { return filepath.Join(n.Dir, fmt.Sprintf("user-%d", n.UID)) }

// Write replaces the job's note.
func (n Notes) Write(job string, ipus []string) error {
	var mode fs.FileMode = 0o644
	if n.Private && n.folder() == n.Dir {
		mode = 0o600
	}
	return renameio.WriteFile(filepath.Join(n.folder(), job), []byte(strings.Join(ipus, ",")+"\n"), mode,
		renameio.WithStaticPermissions(mode), renameio.WithTempDir(n.folder()))
}

// Announce writes an empty note, which keeps the scripts of other jobs off the IPUs that may be this one's. It first
// waits for one that is resetting the IPUs of no job.
func (n Notes) Announce(ctx context.Context, job string) error {
	unlock, err := n.Lock(ctx)
	if err == nil {
		defer unlock()
	}
	return errors.Join(err, n.Write(job, nil))
}

// Lock keeps new jobs from being announced. Only root can open the lock.
func (n Notes) Lock(ctx context.Context) (unlock func(), err error) {
	if err := statedir.Make(n.Dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(n.Dir, ".lock"))
	_, err = lock.TryLockContext(ctx, lockRetry)
	return func() { _ = lock.Close() }, err // Closing a lock loses nothing.
}

// Alias records the opaque id by which Slurm 26.05 and later name a job's cgroup.
func (n Notes) Alias(opaqueID, job string) error {
	return renameio.Symlink(job, filepath.Join(n.folder(), opaqueID))
}

// JobOf returns the job that has an opaque id, or "" if none is known to.
func (n Notes) JobOf(opaqueID string) string {
	for _, path := range n.paths(opaqueID) {
		if job, err := os.Readlink(path); err == nil {
			return job
		}
	}
	return ""
}

// paths returns where a file may be. The first two need no listing, which a user is refused where notes are private.
func (n Notes) paths(name string) []string {
	paths := []string{filepath.Join(n.userFolder(), name), filepath.Join(n.Dir, name)}
	folders, _ := fs.Glob(os.DirFS(n.Dir), "user-*") // Only a bad pattern gives an error.
	for _, folder := range folders {
		paths = append(paths, filepath.Join(n.Dir, folder, name))
	}
	return paths
}

// Read returns the job's note, or nil if it has none.
func (n Notes) Read(job string) (*Note, error) {
	for _, path := range n.paths(job) {
		note, err := readNote(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return note, err
		}
	}
	return nil, nil
}

func readNote(path string) (*Note, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ipus := strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	return &Note{IPUs: ipus, Started: info.ModTime()}, nil
}

// Others returns the notes of all jobs but one, by job.
func (n Notes) Others(job string) (map[string]*Note, error) {
	notes := map[string]*Note{}
	for _, folder := range n.paths("") {
		entries, err := os.ReadDir(folder)
		if ignoreMissing(err) != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !IsJobID(entry.Name()) || entry.Name() == job {
				continue
			}
			note, err := readNote(filepath.Join(folder, entry.Name()))
			if ignoreMissing(err) != nil {
				return nil, err
			}
			if note != nil {
				notes[entry.Name()] = note
			}
		}
	}
	return notes, nil
}

// Remove removes a job's note or an alias, whoever's it is.
func (n Notes) Remove(name string) error {
	var errs []error
	for _, path := range n.paths(name) {
		errs = append(errs, ignoreMissing(os.Remove(path)))
	}
	return errors.Join(errs...)
}

// FirstTime reports whether this is the first call with that name since the folder was made, which in /run is since
// the boot.
func (n Notes) FirstTime(name string) bool {
	err := os.Mkdir(filepath.Join(n.Dir, "."+name), 0o700)
	return !errors.Is(err, fs.ErrExist)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
