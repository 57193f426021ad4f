package resetlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/gctools/driver"
)

// Follower keeps a Summary up to date, at the cost of one stat while nothing is logged. It takes no lock and
// writes nothing. It is not safe for concurrent use.
type Follower struct {
	dir     string
	tally   tally
	burst   burst
	started bool
	watched string      // the name of the log, or of the spare summary if the log is closed to this user
	seen    fs.FileInfo // that file when it was last read, or nil if there was none
}

// Follow follows the log in a state folder, which need not exist yet. If dir is "", the summary stays empty.
func Follow(dir string) *Follower { return &Follower{dir: dir, tally: newTally(), watched: FileName} }

// Summary reads what has been logged since the last call.
func (f *Follower) Summary() Summary {
	if f.dir == "" {
		return f.tally.Summary
	}
	added, err := f.update()
	f.burst.add(added)
	summary := f.tally.Summary
	summary.Recent = f.burst.before(summary.Recent)
	if err != nil {
		summary.Error = driver.Printable(err.Error())
	}
	return summary
}

// update returns the outcomes that are new since its last call.
func (f *Follower) update() (added []Entry, err error) {
	info, err := os.Lstat(filepath.Join(f.dir, f.watched))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if f.started && isUnchanged(f.seen, info) {
		return nil, nil
	}
	inPlace := false
	if f.started {
		inPlace, err = f.tally.catchUp(f.dir)
		added = f.tally.added
	}
	if !inPlace {
		err = f.reload()
	}
	if err == nil {
		f.started = true
		f.seen = info
	}
	return added, err
}

// reload starts from the saved summary, which may have outcomes that are in no log that this user can read.
func (f *Follower) reload() error {
	saved := loadTally(f.dir)
	_, err := saved.catchUp(f.dir)
	if saved.Sum() > f.tally.Sum() {
		f.tally = saved
	}
	f.watched = FileName
	if errors.Is(err, fs.ErrPermission) && saved.Sum() > 0 {
		f.watched = spareName
		return nil
	}
	return err
}

func isUnchanged(was, is fs.FileInfo) bool {
	if was == nil || is == nil {
		return was == is
	}
	return os.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime())
}
