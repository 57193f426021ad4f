// Package statedir makes the folder in which gctools remembers things, and the small files in it. Several users
// share that folder, so its permissions must not depend on the umask of whoever came first.
package statedir

import (
	"errors"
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
