package resetlog

import (
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/gctools/internal/lazyregexp"
)

// rotatedName matches the names that logrotate gives, with a number or a date.
var rotatedName = lazyregexp.New(`^` + regexp.QuoteMeta(FileName) + `(?:\.(\d+)|-(\d[\d-]*))(?:\.gz)?$`)

// rotatedLogs returns the paths of the rotated logs, newest first. It goes by their names, and not by the clock.
func rotatedLogs(dir string) []string {
	files, _ := os.ReadDir(dir) // an unreadable folder counts as empty
	var matches [][]string
	for _, file := range files {
		if match := rotatedName().FindStringSubmatch(file.Name()); match != nil {
			matches = append(matches, match)
		}
	}
	const name, number, date = 0, 1, 2
	order := func(a, b []string) int {
		return cmp.Or(cmp.Compare(len(a[number]), len(b[number])), cmp.Compare(a[number], b[number]),
			cmp.Compare(b[date], a[date]))
	}
	slices.SortStableFunc(matches, order)
	// While a log is being compressed it has both names, and the uncompressed file is the complete one.
	matches = slices.CompactFunc(matches, func(a, b []string) bool { return order(a, b) == 0 })

	var paths []string
	for _, match := range matches {
		paths = append(paths, filepath.Join(dir, match[name]))
	}
	return paths
}

// addRotated counts the entries that were logged after the last counted one, and then rotated away. It reports
// whether it found the rotated log in which the counting had stopped.
func (f *Follower) addRotated() bool {
	if len(f.counted) == 0 {
		return false
	}
	paths := rotatedLogs(f.dir)
	for i, path := range paths {
		offset := f.endOfCountedIn(path)
		if offset == 0 {
			continue
		}
		f.addFile(path, offset)
		for _, newer := range slices.Backward(paths[:i]) {
			f.addFile(newer, 0)
		}
		f.at = position{}
		return true
	}
	return false
}

func (f *Follower) endOfCountedIn(path string) (offset int64) {
	readRotated(path, func(file *os.File, text io.Reader) {
		if f.at.isIn(file) {
			offset = f.at.Offset
			return
		}
		offset, _ = f.endOfCounted(text) // a damaged archive is read as far as it goes
	})
	return offset
}

// addFile counts the entries of a rotated log from an offset in its text.
func (f *Follower) addFile(path string, offset int64) {
	f.tally = f.clone()
	readRotated(path, func(_ *os.File, text io.Reader) {
		if seeker, ok := text.(io.Seeker); ok {
			_, _ = seeker.Seek(offset, io.SeekStart)
		} else {
			_, _ = io.CopyN(io.Discard, text, offset)
		}
		_, _ = scan(text, offset, func(e Entry, _ int64) { f.add(e) }) // a damaged archive is read as far as it goes
	})
}

// readRotated calls read with a rotated log and its uncompressed text, unless it cannot be opened.
func readRotated(path string, read func(file *os.File, text io.Reader)) {
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	if !strings.HasSuffix(path, ".gz") {
		read(file, file)
		return
	}
	text, err := gzip.NewReader(file)
	if err == nil {
		read(file, text)
	}
}
