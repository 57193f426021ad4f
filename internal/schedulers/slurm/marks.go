package slurm

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"example.com/gctools/internal/statedir"
)

const marksFolder = "slurm-to-reset"

// Marks says which IPUs a job may have used since their last reset. The prolog sets a mark, and only a reset clears
// it, so it outlasts an epilog that failed or never ran, and a reboot. Each is an empty file named by its IPU.
type Marks struct{ StateDir string }

// Set marks the IPUs.
func (m Marks) Set(ipus []string) error {
	if err := statedir.Make(m.StateDir); err != nil {
		return err
	}
	return m.inStateDir(func(root *os.Root) error {
		errs := []error{root.MkdirAll(marksFolder, 0o700)}
		for _, ipu := range ipus {
			file, err := root.OpenFile(markPath(ipu), os.O_CREATE|os.O_EXCL, 0o600)
			if err == nil {
				err = file.Close()
			}
			if !errors.Is(err, fs.ErrExist) {
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// Clear removes the marks of IPUs that have been reset.
func (m Marks) Clear(ipus []string) error {
	return ignoreMissing(m.inStateDir(func(root *os.Root) error {
		var errs []error
		for _, ipu := range ipus {
			errs = append(errs, ignoreMissing(root.Remove(markPath(ipu))))
		}
		return errors.Join(errs...)
	}))
}

// List returns the IPUs that are marked.
func (m Marks) List() ([]string, error) {
	var ipus []string
	err := m.inStateDir(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), marksFolder)
		for _, entry := range entries {
			if ipu, err := url.PathUnescape(entry.Name()); err == nil {
				ipus = append(ipus, ipu)
			}
		}
		return err
	})
	return ipus, ignoreMissing(err)
}

// inStateDir lets no link lead out of the state folder, in which operators may write too.
func (m Marks) inStateDir(work func(*os.Root) error) error {
	root, err := os.OpenRoot(m.StateDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

// markPath escapes the slashes of an IPU that is known only by its device node.
func markPath(ipu string) string { return filepath.Join(marksFolder, url.PathEscape(ipu)) }
