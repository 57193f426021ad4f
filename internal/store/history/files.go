// Package history is what a host remembers: samples, events and one record for each job. The exporter writes them with
// a Recorder, and other commands read them with a Reader, whether the exporter runs or not. docs/formats.md describes
// the files.
package history

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/gctools/internal/store/recording"
)

const (
	// version is that of the format. Keys may be added within a version.
	version = 1

	folderName = "history"
	lockName   = "lock"
	stateName  = "running.json"
	spareName  = "running.previous.json"

	day = 24 * time.Hour
)

// Dir returns the history's folder in a state folder.
func Dir(stateDir string) string { return filepath.Join(stateDir, folderName) }

// A kind is one series of files. thirdKey is as in linelog.Format.
type kind struct{ prefix, extension, thirdKey string }

var (
	sampleFiles   = kind{"samples-", ".jsonl.gz", `"host"`}
	eventFiles    = kind{"events-", ".jsonl", `"host"`}
	jobFiles      = kind{"jobs-", ".jsonl", `"job"`}
	coverageFiles = kind{"coverage-", ".jsonl", `"from"`}

	kinds = []kind{sampleFiles, eventFiles, jobFiles, coverageFiles}
)

// A segment is one file of a series, such as jobs-000012-2027-01-02.jsonl.
type segment struct {
	kind   kind
	number int       // gives the order, which dates cannot do if the clock was changed
	date   time.Time // the start of the day, in UTC, on which its lines were written

	size     int64
	modified time.Time
}

func (s segment) name() string {
	return fmt.Sprintf("%s%06d-%s%s", s.kind.prefix, s.number, s.date.Format(time.DateOnly), s.kind.extension)
}

// indexName is the name of the index of a file of jobs.
func (s segment) indexName() string { return strings.TrimSuffix(s.name(), s.kind.extension) + ".index" }

// overlaps reports whether a part of the segment's day lies in the period.
func (s segment) overlaps(p Period) bool { return p.Overlaps(s.date, s.date.Add(day)) }

// lastWritten returns the latest time of the segment's day at which it can have been written.
func (s segment) lastWritten() time.Time {
	if dateOf(s.modified).Equal(s.date) {
		return s.modified
	}
	return s.date.Add(day)
}

func dateOf(t time.Time) time.Time { return t.UTC().Truncate(day) }

// parseName returns the segment that has a name, if that is one of ours.
func parseName(k kind, name string) (segment, bool) {
	rest, ok := strings.CutPrefix(name, k.prefix)
	if !ok {
		return segment{}, false
	}
	numberText, dateText, _ := strings.Cut(strings.TrimSuffix(rest, k.extension), "-")
	number, numberErr := strconv.Atoi(numberText)
	date, dateErr := time.Parse(time.DateOnly, dateText)
	s := segment{kind: k, number: number, date: date}
	return s, numberErr == nil && dateErr == nil && s.name() == name
}

// A folder is the open history folder. No link can lead out of it, which matters because the exporter may be root,
// and the group gctools can write there.
type folder struct{ *os.Root }

// list returns the files of a series, oldest first.
func (f folder) list(k kind) ([]segment, error) {
	dir, err := f.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, name := range names {
		s, ok := parseName(k, name)
		if !ok {
			continue
		}
		info, err := f.Lstat(name)
		if err != nil || !info.Mode().IsRegular() { // it may just have been pruned
			continue
		}
		s.size = info.Size()
		s.modified = info.ModTime()
		segments = append(segments, s)
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.number, b.number) })
	return segments, nil
}

// open opens an ordinary file. It refuses a pipe, which would block.
func (f folder) open(name string, flag int) (*os.File, error) {
	file, err := f.OpenFile(name, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not an ordinary file", file.Name())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// read returns a small file.
func (f folder) read(name string) ([]byte, error) {
	const maxSize = 64 << 20
	file, err := f.open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize))
}

func (f folder) openSamples(s segment) (*recording.File, error) {
	return recording.Open(filepath.Join(f.Name(), s.name()))
}

func groupOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Gid) }

// Period is a span of time that includes both its ends. A zero time leaves that end open.
type Period struct{ From, To time.Time }

// Overlaps reports whether any moment from start to end lies in the period.
func (p Period) Overlaps(start, end time.Time) bool {
	return (p.From.IsZero() || !end.Before(p.From)) && (p.To.IsZero() || !start.After(p.To))
}

// Contains reports whether the time lies in the period.
func (p Period) Contains(t time.Time) bool { return p.Overlaps(t, t) }
