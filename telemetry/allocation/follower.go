package allocation

import (
	"io/fs"
	"os"
	"time"
)

// settleTime is longer than a tick of the coarsest clock by which a file system dates a folder.
const settleTime = 1500 * time.Millisecond

// A Follower is Folder.Running for a caller that asks again and again. It reads the notes only when the folder has
// changed. It is not safe for concurrent use.
type Follower struct {
	folder Folder
	boot   string
	clean  func(*[]Allocation)

	running []Allocation
	stamp   fs.FileInfo // of the folder
	stamped time.Time   // when that stamp was first seen
	// settled means that the notes were read so long after the stamp that any further change must alter it.
	settled bool
}

// Follow returns a follower that has read nothing yet. It calls clean with the notes whenever it has read them.
func (f Folder) Follow(clean func(*[]Allocation)) *Follower {
	return &Follower{folder: f, clean: clean}
}

// Running returns those of a boot's running allocations that this user can read. The caller must not change them.
func (f *Follower) Running(boot string) []Allocation {
	stamp, err := os.Stat(f.folder.dir)
	if err != nil {
		return nil
	}
	if boot != f.boot || !f.hasStamp(stamp) {
		f.boot = boot
		f.stamp = stamp
		f.stamped = time.Now()
		f.settled = false
	}
	if f.settled {
		return f.running
	}
	isLateEnough := time.Since(f.stamped) > settleTime
	running, err := f.folder.Running(boot)
	f.clean(&running)
	for _, a := range f.running { // A note that cannot be read just now has not ended.
		isThere := err != nil && a.Boot == boot && f.folder.has(a.ID+runningSuffix)
		if isThere && !hasID(running, a.ID) {
			running = append(running, a)
		}
	}
	f.running = running
	f.settled = isLateEnough && err == nil
	return f.running
}

func (f *Follower) hasStamp(stamp fs.FileInfo) bool {
	return os.SameFile(f.stamp, stamp) && stamp.ModTime().Equal(f.stamp.ModTime()) && stamp.Mode() == f.stamp.Mode()
}
