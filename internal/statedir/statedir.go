// Package statedir makes the folder in which gctools remembers things, and the small files in it. Several users
// share that folder, so its permissions must not depend on the umask of whoever came first.
package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"example.com/gctools/internal/userfile"
)

// Make makes the folder, readable by all, unless it exists.
func Make(dir string) error { return userfile.MakePublicDir(dir) }

// CheckWritable says why this user could not write in the folder, or make it. It changes nothing.
func CheckWritable(dir string) error {
	for {
		err := unix.Access(dir, unix.W_OK|unix.X_OK)
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return err
		}
		dir = filepath.Dir(dir)
	}
}

// FileMode lets everyone read and write a file who may read and write its folder.
func FileMode(dir string) os.FileMode {
	info, err := os.Stat(dir)
	if err != nil {
		return 0o644
	}
	return info.Mode() & 0o666
}

// Replace writes a file in the folder, whole or not at all.
func Replace(dir, name string, content []byte) error {
	err := Make(dir)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, name), content, 0,
		renameio.WithStaticPermissions(FileMode(dir)), renameio.WithTempDir(dir))
}

// CheckWritableFiles says why this user could not append to files in the folder, or make them. It changes nothing.
func CheckWritableFiles(dir string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		err := unix.Access(path, unix.R_OK|unix.W_OK)
		if errors.Is(err, fs.ErrNotExist) {
			path = dir
			err = CheckWritable(dir)
		}
		if err != nil {
			return &fs.PathError{Op: "write", Path: path, Err: err}
		}
	}
	return nil
}

// Wary are the flags with which to open a file that another user may have replaced by a link or a pipe.
const Wary = unix.O_NOFOLLOW | unix.O_NONBLOCK

// Open refuses a link, pipe or device. Anyone who can write to the folder could leave one there to trick root.
func Open(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|Wary, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	}
	return file, nil
}

// WritersMode is the mode of a file that only those may open who can write the folder, such as their lock.
func WritersMode(dir string) fs.FileMode {
	const writeBits = 0o222
	writers := FileMode(dir) & writeBits
	return writers | writers<<1
}
