package allocation

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/internal/statedir"
)

const (
	folderName    = "allocations"
	runningSuffix = ".running"
	endedSuffix   = ".ended"
	maxNoteSize   = 64 << 10
)

// Folder has a note for each allocation that lasts, and for each that has ended and is not in the history yet.
type Folder struct{ dir string }

// FolderIn returns the folder of a host's state folder. It need not exist.
func FolderIn(stateDir string) Folder { return Folder{filepath.Join(stateDir, folderName)} }

// Write adds or replaces a note. If the allocation has ended, it no longer counts as running.
func (f Folder) Write(a *Allocation) error {
	content, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if err := statedir.Make(f.dir); err != nil {
		return err
	}
	if !a.HasEnded() {
		return statedir.Replace(f.dir, a.ID+runningSuffix, content)
	}
	if err := statedir.Replace(f.dir, a.ID+endedSuffix, content); err != nil {
		return err
	}
	return f.remove(a.ID + runningSuffix)
}

// Running returns the allocations of a boot that have not ended, oldest first.
func (f Folder) Running(boot string) ([]Allocation, error) {
	running, err := f.read(runningSuffix)
	return slices.DeleteFunc(running, func(a Allocation) bool { return a.Boot != boot }), err
}

// Ended returns the allocations that have ended and have not been forgotten, oldest first.
func (f Folder) Ended() ([]Allocation, error) { return f.read(endedSuffix) }

// Forget removes the notes of an allocation that is in the history.
func (f Folder) Forget(id string) error {
	if err := f.remove(id + runningSuffix); err != nil {
		return err
	}
	return f.remove(id + endedSuffix)
}

func (f Folder) remove(name string) error {
	return ignoreMissing(os.Remove(filepath.Join(f.dir, name)))
}

// read skips a note that is damaged, and returns the others with its error.
func (f Folder) read(suffix string) ([]Allocation, error) {
	entries, err := os.ReadDir(f.dir)
	var notes []Allocation
	for _, entry := range entries {
		id, isNote := strings.CutSuffix(entry.Name(), suffix)
		if !isNote {
			continue
		}
		note, noteErr := readNote(filepath.Join(f.dir, entry.Name()))
		if noteErr == nil && note.ID == id {
			notes = append(notes, note)
		}
		err = cmp.Or(err, ignoreMissing(noteErr))
	}
	slices.SortStableFunc(notes, func(a, b Allocation) int { return a.Began.Time.Compare(b.Began.Time) })
	return notes, ignoreMissing(err)
}

func readNote(path string) (Allocation, error) {
	var note Allocation
	file, err := statedir.Open(path, os.O_RDONLY)
	if err != nil {
		return note, err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, maxNoteSize)).Decode(&note)
	return note, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
