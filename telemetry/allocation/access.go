package allocation

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/gctools/internal/statedir"
)

// The folder's mode alone decides who can read the notes, so that one change covers them all.
const fileMode = 0o644

// make makes the folder if it is missing, and protects it.
func (f Folder) make() error {
	if err := statedir.Make(filepath.Dir(f.dir)); err != nil {
		return err
	}
	if err := os.Mkdir(f.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return f.protect()
}

// protect gives the folder the owner and the group of the state folder, so that the exporter can remove notes. Other
// users may never write in it, and may read it unless it is private.
func (f Folder) protect() error {
	dir, err := os.OpenFile(f.dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	parent, err := os.Stat(filepath.Dir(f.dir))
	if err != nil {
		return err
	}
	info, err := dir.Stat()
	if err != nil {
		return err
	}

	wanted := ownerOf(parent)
	hasGroup := ownerOf(info).gid == wanted.gid
	// A container may not change owners. The packages' state folder hands its group down, which is enough.
	if ownerOf(info) != wanted && dir.Chown(wanted.uid, wanted.gid) == nil {
		hasGroup = true
	}
	var mode fs.FileMode = 0o700
	if hasGroup && parent.Mode()&0o022 == 0o020 {
		mode |= 0o070
	}
	if f.isPrivate == nil || !f.isPrivate() {
		mode |= 0o055
	}
	if info.Mode().Perm() == mode {
		return nil
	}
	if err := dir.Chmod(mode); err != nil {
		return fmt.Errorf("the notes have the wrong permissions; run chmod %o %s: %w", mode, f.dir, err)
	}
	return nil
}

// checkAuthor refuses a note that an ordinary user may have made, as anyone can in a state folder that is open to all.
func (f Folder) checkAuthor(note *os.File) error {
	parent, err := os.Stat(filepath.Dir(f.dir))
	if err != nil || parent.Mode()&0o002 == 0 {
		return err
	}
	info, err := note.Stat()
	if err != nil {
		return err
	}
	if uid := ownerOf(info).uid; uid != 0 && uid != ownerOf(parent).uid {
		return fmt.Errorf("%s is ignored, since uid %d wrote it in a state folder that is open to all", note.Name(), uid)
	}
	return nil
}

type owner struct{ uid, gid int }

func ownerOf(info fs.FileInfo) owner {
	status := info.Sys().(*syscall.Stat_t)
	return owner{uid: int(status.Uid), gid: int(status.Gid)}
}
