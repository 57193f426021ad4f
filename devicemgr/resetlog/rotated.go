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
	"example.com/gctools/internal/statedir"
)

// rotatedName matches the names that logrotate gives, with a number or a date.
var rotatedName = lazyregexp.New(`^` + regexp.QuoteMeta(FileName) + `(?:\.(\d+)|-(\d[\d-]*))(?:\.gz)?$`)

// rotatedLogs returns the paths of the rotated logs, oldest first. It goes by their names, and not by the clock.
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
	for _, match := range slices.Backward(matches) {
		paths = append(paths, filepath.Join(dir, match[name]))
	}
	return paths
}

// scanRotated is scan for a rotated log. The part that cannot be read, if there is one, counts as one damaged line.
func scanRotated(path string, visit func(e Entry, end int64)) (damaged int) {
	file, err := statedir.Open(path, os.O_RDONLY)
	if err != nil {
		return 1
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
		if err != nil {
			return 1
		}
	}
	damaged, err = scan(text, 0, visit)
	if err != nil {
		damaged++
	}
	return damaged
}
