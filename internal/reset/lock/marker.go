package lock

import (
	"crypto/rand"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/filelock"
	"example.com/gctools/internal/statedir"
)

// A kind is what a marker says of its IPU. It starts the marker's name.
type kind string

const (
	claimed   kind = "gctools-claimed-"   // one reset alone may touch the IPU
	resetting kind = "gctools-resetting-" // the reset has begun, and is not verified yet
)

// anyGroup leaves a file's group as it is.
const anyGroup = -1

// A marker is a file that this process has locked.
type marker struct {
	path string
	file *os.File
}

// markerPrefix is how the names of an IPU's markers start. Each name ends with some random letters.
func markerPrefix(folder Folder, kind kind, address driver.Address) string {
	hash := fnv.New64a()
	hash.Write([]byte(folder.Host + " " + string(address)))
	return string(kind) + strconv.FormatUint(hash.Sum64(), 16) + "-"
}

// newMarker locks the file before anyone else can open it, because a reader's lock would get in the way of ours.
func newMarker(dir, prefix string, group int) (marker, error) {
	err := statedir.Make(dir)
	if err != nil {
		return marker{}, err
	}
	file, err := os.CreateTemp(dir, ".gctools-")
	if err != nil {
		return marker{}, err
	}
	path := filepath.Join(dir, prefix+rand.Text())
	err = errors.Join(
		filelock.Set(file, unix.Flock_t{Type: unix.F_WRLCK}),
		file.Chown(-1, group),
		file.Chmod(0o444),
	)
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		remove([]marker{{file.Name(), file}})
		return marker{}, err
	}
	return marker{path, file}, nil
}

// remove deletes the markers and unlocks them.
func remove(markers []marker) {
	for _, m := range markers {
		_ = os.Remove(m.path) // a marker that stays means nothing without its lock
		filelock.Close(m.file)
	}
}

// Listing is the markers of one kind that were in the folders at one moment.
type Listing struct {
	locker *Locker
	kind   kind
	names  [][]string // for each of the locker's folders
}

// list leaves out the markers that are ours.
func (l *Locker) list(kind kind, ours []marker) Listing {
	listing := Listing{locker: l, kind: kind}
	for _, folder := range l.Folders {
		names := slices.DeleteFunc(markerNames(folder.Path, kind), func(name string) bool {
			return slices.ContainsFunc(ours, func(m marker) bool { return filepath.Base(m.path) == name })
		})
		listing.names = append(listing.names, names)
	}
	return listing
}

// Has reports whether the IPU has a locked marker from a user who may reset it.
func (l Listing) Has(address driver.Address) bool {
	for i, names := range l.names {
		if len(names) == 0 {
			continue
		}
		folder := l.locker.Folders[i]
		prefix := markerPrefix(folder, l.kind, address)
		for _, name := range names {
			if strings.HasPrefix(name, prefix) && l.locker.isValid(folder, name, address) {
				return true
			}
		}
	}
	return false
}

func (l *Locker) isValid(folder Folder, name string, address driver.Address) bool {
	status, locked, err := probe(filepath.Join(folder.Path, name))
	if err != nil || !locked {
		return false
	}
	return !isPublic(folder.Path) || l.MayReset(address, int(status.Uid), int(status.Gid))
}

// probe reports whether a file has a write lock. It takes no lock itself, and read locks are invisible to it.
func probe(path string) (status unix.Stat_t, locked bool, err error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return status, false, err
	}
	defer file.Close()
	found, err := filelock.Find(file, unix.Flock_t{Type: unix.F_RDLCK})
	err = errors.Join(err, unix.Fstat(int(file.Fd()), &status))
	// A second name would be a link that someone has made to another user's file.
	return status, found.Type == unix.F_WRLCK && status.Nlink == 1, err
}

// removeAbandoned deletes the markers of resets that were killed, as far as this user may.
func (l *Locker) removeAbandoned() {
	for _, folder := range l.Folders {
		for _, name := range slices.Concat(markerNames(folder.Path, claimed), markerNames(folder.Path, resetting)) {
			path := filepath.Join(folder.Path, name)
			_, locked, err := probe(path)
			if err == nil && !locked {
				_ = os.Remove(path) // One that stays means nothing.
			}
		}
	}
}

// markerNames returns the names of a folder's markers of one kind.
func markerNames(dir string, kind kind) []string {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none.
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), string(kind)) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// isPublic reports whether every user can write in the folder.
func isPublic(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o002 != 0
}

func checkWritable(dir string) error {
	err := statedir.CheckWritable(dir)
	if err != nil {
		return &fs.PathError{Op: "write in", Path: dir, Err: err}
	}
	return nil
}
