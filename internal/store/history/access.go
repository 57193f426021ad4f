package history

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"

	"example.com/gctools/internal/host/socket"
)

// The folder's mode alone decides who can read the history, so that one change covers all of its files.
const fileMode = 0o644

// protect opens the folder to every user, unless /proc hides processes. The group gctools can always read it, and can
// write in it if it can write in the state folder. That lets an exporter take over from one that ran as another user.
func (s *Store) protect() error {
	// The mode is set through the open folder. By its name that takes fchmodat2, which systemd before 252 refuses.
	dir, err := s.folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	parent, err := os.Stat(s.options.StateDir)
	if err != nil {
		return err
	}
	var mode fs.FileMode = 0o700
	group, known := operatorGroup(parent)
	if known && (groupOf(info) == group || dir.Chown(-1, group) == nil) {
		mode |= 0o050
		if groupOf(parent) == group {
			mode |= parent.Mode() & 0o020
		}
	}
	if !socket.ProcHidesProcesses(s.options.Root) {
		mode |= 0o055
	}
	if info.Mode().Perm() == mode {
		return nil
	}
	err = dir.Chmod(mode | info.Mode()&fs.ModeSetgid)
	if err != nil && info.Mode().Perm()&^mode&0o055 != 0 {
		return fmt.Errorf("/proc hides processes, so the history must be private; run chmod %o %s: %w",
			mode, s.folder.Name(), err)
	}
	if err != nil {
		s.warn(fmt.Errorf("other users may be unable to use the history; run chmod %o %s: %w", mode, s.folder.Name(), err))
	}
	return nil
}

// operatorGroup returns the id of the group gctools. A container does not know the host's groups, so there it is the
// group that the package gave to the state folder.
func operatorGroup(stateDir fs.FileInfo) (gid int, known bool) {
	group, err := user.LookupGroup(socket.OperatorGroup)
	if err == nil {
		gid, err = strconv.Atoi(group.Gid)
		return gid, err == nil
	}
	const asPackaged = fs.ModeSetgid | 0o020
	return groupOf(stateDir), stateDir.Mode()&asPackaged == asPackaged
}

// shareLock lets those who can write in the folder open the lock. Nobody else may, or any user could take it and so
// keep the exporter from writing.
func (s *Store) shareLock() error {
	const shared = 0o660
	dir, err := s.folder.Stat(".")
	if err != nil || dir.Mode()&0o020 == 0 {
		return err
	}
	lock, err := s.lock.Stat()
	if err == nil && groupOf(lock) != groupOf(dir) {
		err = s.lock.Chown(-1, groupOf(dir))
	}
	if err == nil && lock.Mode().Perm() != shared {
		err = s.lock.Chmod(shared)
	}
	if err != nil {
		return fmt.Errorf("an exporter of another user may be unable to take over the history: %w", err)
	}
	return nil
}
