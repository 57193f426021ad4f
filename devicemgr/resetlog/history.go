package resetlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/gctools/driver"
	"example.com/gctools/internal/statedir"
)

// History returns one entry for each reset in the log and its rotated files, in the order in which they began. That is
// the outcome, or the Started entry if no outcome followed. It skips damaged lines and counts them; the unreadable rest
// of a rotated file counts as one. A missing log gives no entries.
func History(dir string) (entries []Entry, damaged int, err error) {
	type reset struct {
		run     string
		address driver.Address
	}
	unfinished := map[reset]int{}
	add := func(e Entry, _ int64) {
		key := reset{e.Run, e.Address}
		i, begun := unfinished[key]
		if !begun {
			i = len(entries)
			entries = append(entries, e)
		}
		entries[i] = e
		delete(unfinished, key)
		if e.Result == Started {
			unfinished[key] = i
		}
	}

	for _, path := range rotatedLogs(dir) {
		damaged += scanRotated(path, add)
	}
	file, err := statedir.Open(filepath.Join(dir, FileName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, damaged, nil
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, 0, fmt.Errorf("%w; it names users and their jobs, so use sudo, or join the group gctools", err)
	}
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	lines, err := scan(file, 0, add)
	return entries, damaged + lines, err
}
