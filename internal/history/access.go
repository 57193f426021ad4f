package history

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"

	"example.com/gctools/internal/socket"
)

// The folder's mode alone decides who can read the history, so that one change covers all of its files.
const fileMode = 0o644

// protect opens the folder to every user, unless /proc hides processes. The group gctools can always read it, and can
// write in it if it can write in the state folder. That lets an exporter take over from one that ran as another user.
func (s *Store) protect() error {
	info, err := s.folder.Stat(".")
	if err != nil {
		return err
	}
	parent, err := os.Stat(s.options.StateDir)
	if err != nil {
		return err
	}
	var mode fs.FileMode = 0o700
	group, known := operatorGroup(parent)
	if known && (groupOf(info) == group || s.folder.Chown(".", -1, group) == nil) {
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
	err = s.folder.Chmod(".", mode)
	if err != nil && info.Mode().Perm()&^mode&0o055 != 0 {
		return fmt.Errorf("/proc hides processes, so the history must be private; run chmod %o %s: %w",
			mode, s.folder.Name(), err)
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
func (s *Store) shareLock() {
	info, err := s.folder.Stat(".")
	if err == nil && info.Mode()&0o020 != 0 && s.lock.Chown(-1, groupOf(info)) == nil {
		_ = s.lock.Chmod(0o660) // This fails if another user made the lock, who has then shared it.
	}
}
