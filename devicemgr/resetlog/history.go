package resetlog

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/gctools/driver"
)

// History returns one entry for each reset in the log, in the order in which they began: the outcome, or the
// intent where none followed. It passes over damaged lines, and counts them. No log is an empty history.
func History(dir string) (entries []Entry, damaged int, err error) {
	file, err := open(filepath.Join(dir, FileName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()

	type reset struct {
		run     string
		address driver.Address
	}
	unfinished := map[reset]int{}
	// The last line counts even without its newline, since there is no next time.
	_, damaged, err = scan(io.MultiReader(file, strings.NewReader("\n")), func(e Entry) {
		key := reset{e.Run, e.Address}
		i, begun := unfinished[key]
		if !begun {
			i, entries = len(entries), append(entries, e)
		}
		entries[i] = e
		if delete(unfinished, key); e.Result == Started {
			unfinished[key] = i
		}
	})
	return entries, damaged, err
}
