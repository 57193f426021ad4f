package repair

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"example.com/gctools/driver"
	"example.com/gctools/internal/statedir"
)

const lockName = "repair.lock"

var errOtherRepair = fmt.Errorf("the host is %w: another gc-card repair is running", driver.ErrBusy)

func (r *run) checkPermitted() error {
	err := r.cards.CheckWritable()
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; use sudo, or join the group gctools", err)
	}
	return err
}

// lock keeps two repairs apart. So a drain for a repair that its holder finds is one that an earlier run has left.
func (r *run) lock() (unlock func(), err error) {
	path := filepath.Join(r.host.StateDir, lockName)
	if err := r.makeLockFile(path); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY|statedir.Wary))
	locked, err := lock.TryLock()
	switch {
	case err != nil:
		return nil, err
	case !locked:
		return nil, errOtherRepair
	}
	return func() { _ = lock.Close() }, nil // Closing a lock loses nothing.
}

// makeLockFile lets only the folder's writers open the file, since whoever can open it can hold up every repair.
func (r *run) makeLockFile(path string) error {
	makeDir := func() error { return statedir.Make(r.host.StateDir) }
	if r.host.Simulated {
		makeDir = r.host.Sim.MakeDir
	}
	if err := makeDir(); err != nil {
		return err
	}
	file, err := statedir.Open(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Chmod(statedir.WritersMode(r.host.StateDir))
}
