package allocation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/gctools/internal/statedir"
)

const (
	folderName    = "allocations"
	runningSuffix = ".running"
	endedSuffix   = ".ended"
	maxNoteSize   = 64 << 10

	// MaxEnded is how many ended notes are kept while no exporter collects them. The oldest go first.
	MaxEnded = 10_000
)

// Folder has a note for each allocation that lasts, and for each that has ended and is not in the history yet.
type Folder struct {
	dir string
	// isPrivate, if set, reports whether ordinary users must not read the notes.
	isPrivate func() bool
}

// FolderIn returns the folder of a host's state folder. It need not exist.
func FolderIn(stateDir string) Folder { return Folder{dir: filepath.Join(stateDir, folderName)} }

// Write adds or replaces a note. If the allocation has ended, it no longer counts as running.
func (f Folder) Write(a *Allocation) error {
	if !a.HasEnded() {
		return f.save(a.ID+runningSuffix, a)
	}
	if err := f.save(a.ID+endedSuffix, a); err != nil {
		return err
	}
	return errors.Join(f.remove(a.ID+runningSuffix), f.prune())
}

// Running returns the allocations of a boot that have not ended, oldest first.
func (f Folder) Running(boot string) ([]Allocation, error) {
	running, err := f.unended(nil)
	return slices.DeleteFunc(running, func(a Allocation) bool { return a.Boot != boot }), err
}

// unended returns the running notes of every boot, except those that the caller knows. A writer that was killed may
// have left one beside its ended note.
func (f Folder) unended(known []Allocation) ([]Allocation, error) {
	notes, err := f.read(runningSuffix, known)
	notes = slices.DeleteFunc(notes, func(a Allocation) bool { return f.has(a.ID + endedSuffix) })
	slices.SortStableFunc(notes, func(a, b Allocation) int { return cmp.Compare(a.Began.Seconds, b.Began.Seconds) })
	return notes, err
}

// Ended returns the allocations that have ended and have not been forgotten, oldest first. Those that a reboot has
// ended come last. It saves time to pass what Running has returned.
func (f Folder) Ended(boot string, running []Allocation) ([]Allocation, error) {
	unended, unendedErr := f.unended(running)
	ended, err := f.read(endedSuffix, nil)
	for _, a := range unended {
		if a.Boot != boot {
			ended = append(ended, f.endedUnobserved(a))
		}
	}
	return ended, cmp.Or(err, unendedErr)
}

// endedUnobserved returns an allocation that counts until it was last confirmed.
func (f Folder) endedUnobserved(a Allocation) Allocation {
	a.Ended = a.Began
	a.EndUnobserved = true
	var last confirmation
	err := f.load(confirmationName(a.Scheduler()), &last)
	if err == nil && last.Boot == a.Boot && last.At.after(a.Began) {
		a.Ended = last.At
	}
	return a
}

// Forget removes the notes of an allocation that is in the history.
func (f Folder) Forget(id string) error {
	if err := f.remove(id + runningSuffix); err != nil {
		return err
	}
	return f.remove(id + endedSuffix)
}

// prune reads no note, since an id starts with its date.
func (f Folder) prune() error {
	ids, err := f.list(endedSuffix)
	for _, id := range ids[:max(len(ids)-MaxEnded, 0)] {
		err = cmp.Or(err, f.Forget(id))
	}
	return err
}

func (f Folder) has(name string) bool {
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

func (f Folder) remove(name string) error {
	return ignoreMissing(os.Remove(filepath.Join(f.dir, name)))
}

// list returns the ids that have a note with this suffix, in order.
func (f Folder) list(suffix string) ([]string, error) {
	entries, err := os.ReadDir(f.dir)
	var ids []string
	for _, entry := range entries {
		if id, isNote := strings.CutSuffix(entry.Name(), suffix); isNote {
			ids = append(ids, id)
		}
	}
	return ids, ignoreMissing(err)
}

// read skips a note that is damaged, and returns the others with its error. It does not read the known ones.
func (f Folder) read(suffix string, known []Allocation) ([]Allocation, error) {
	ids, err := f.list(suffix)
	var notes []Allocation
	for _, id := range ids {
		if hasID(known, id) {
			continue
		}
		var note Allocation
		noteErr := f.load(id+suffix, &note)
		if noteErr == nil && note.ID == id {
			notes = append(notes, note)
		}
		err = cmp.Or(err, ignoreMissing(noteErr))
	}
	slices.SortStableFunc(notes, func(a, b Allocation) int { return a.Began.Time.Compare(b.Began.Time) })
	return notes, err
}

func hasID(notes []Allocation, id string) bool {
	return slices.ContainsFunc(notes, func(a Allocation) bool { return a.ID == id })
}

func (f Folder) load(name string, value any) error {
	file, err := statedir.Open(filepath.Join(f.dir, name), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.checkAuthor(file); err != nil {
		return err
	}
	err = json.NewDecoder(io.LimitReader(file, maxNoteSize)).Decode(value)
	if err != nil {
		return fmt.Errorf("%s is damaged; remove it: %w", file.Name(), err)
	}
	return nil
}

// save replaces a file, whole or not at all.
func (f Folder) save(name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := f.make(); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(f.dir, name), content, 0,
		renameio.WithStaticPermissions(fileMode), renameio.WithTempDir(f.dir))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
