package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	publicFileMode = 0o644
	publicDirMode  = 0o755
)

// WritePublic is Write for a file that every user must be able to read, whatever the umask.
func WritePublic(path string, write func(io.Writer) error) error {
	return writeOutput(&Output{path: path, public: true}, write)
}

// MakePublicDir makes a folder and its missing parents, which every user can read whatever the umask. A folder that
// exists keeps its mode.
func MakePublicDir(path string) error {
	path = filepath.Clean(path)
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return err
	}
	err = MakePublicDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	err = os.Mkdir(path, publicDirMode)
	if errors.Is(err, fs.ErrExist) {
		return nil // Another process has just made it, and sets its mode.
	}
	if err != nil {
		return err
	}
	err = openDirToAll(path)
	if err != nil {
		return fmt.Errorf("other users cannot read the new folder; run chmod go+rx %s: %w", path, err)
	}
	return nil
}

// openDirToAll follows no link, since others may be able to put one in the folder's place.
func openDirToAll(path string) error {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil || info.Mode()&publicDirMode == publicDirMode {
		return err
	}
	return dir.Chmod(info.Mode() | publicDirMode)
}
