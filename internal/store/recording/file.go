// Package recording stores snapshots in a file, one JSON document on each line, and finds them again by time.
// The file has no index. A reader can start at any byte, so it searches by sampling, and opens any size at once.
//
// In a compressed recording each line is a gzip member of its own, so a reader can still start anywhere.
// zcat reads such a file too.
package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

// File is a recording as it was when it was opened. It is safe for concurrent use.
type File struct {
	// First and Last are its first and last whole snapshots. If a clock was wrong, others may be earlier or later.
	First, Last Entry
	// Interval is the pace of the snapshots. A caller that knows it may set it, to find gaps more exactly.
	Interval time.Duration

	file       storage
	size       int64
	compressed bool

	indexed sync.Once
	index   index
}

// storage is a file, or a series of files.
type storage interface {
	io.ReaderAt
	io.Closer
}

// Entry is a snapshot, and the bytes of the file that hold it.
type Entry struct {
	*telemetry.Snapshot
	Start, End int64
}

var (
	errEmpty        = errors.New("it holds no whole snapshot")
	errGzippedWhole = errors.New("it was compressed in one piece, which does not allow seeking; gunzip it first")
)

// Open opens a recording to be read. Its errors are of type *userfile.Error.
func Open(path string) (*File, error) {
	file, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	f, err := inspect(file)
	if err != nil {
		file.Close()
		return nil, userfile.Errorf(path, 0, "%w; --replay takes a file that gc-monitor --record wrote", err)
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// prefix returns the part of the file before an offset, without its Last.
func (f *File) prefix(end int64) *File {
	return &File{First: f.First, Interval: f.Interval, file: f.file, size: end, compressed: f.compressed}
}

// Until returns the recording without the snapshots that come after a time, searching from an offset on. It returns
// false if that leaves none from the offset on. The result is valid until f is closed.
func (f *File) Until(offset int64, t time.Time) (*File, bool) {
	end := f.firstAfter(offset, t)
	cut := f.prefix(end)
	cut.Last, _ = cut.lastBefore(end) // a Reader will get the same error and report it
	return cut, cut.Last.Snapshot != nil && cut.Last.Start >= offset
}

// openRegular checks the file type first, since opening a pipe can block and opening a device can have side effects.
func openRegular(path string, flag int) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, userfile.Errorf(path, 0, "not a regular file, which a recording must be")
	}
	file, err := os.OpenFile(path, flag, 0o600)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &userfile.Error{Path: path, Err: pathErr.Err}
	}
	return file, err
}

// inspect finds the first and last snapshots of a recording. With errEmpty it still returns the file.
func inspect(file *os.File) (*File, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, size: size}
	err = f.findFirst()
	if err != nil {
		return f, err
	}
	f.Last, err = f.lastBefore(size)
	if err == nil && f.Last.Snapshot == nil {
		err = errors.New("it changed while it was read")
	}
	return f, err
}

// findFirst detects whether the file is compressed, and finds its first whole snapshot.
func (f *File) findFirst() error {
	compressed, recognised := f.detectCompression()
	f.compressed = compressed
	if f.compressed && f.isGzippedWhole() {
		return errGzippedWhole
	}

	// A file of another kind or version is refused without decoding all of it. One line of a newer version is not
	// enough to refuse it, since a damaged digit looks the same.
	const maxNewerLines = 16
	searched := &File{file: f.file, size: f.size, compressed: f.compressed}
	if !recognised {
		searched.size = min(f.size, telemetry.MaxDocument)
	}
	var snapshot *telemetry.Snapshot
	var firstErr error
	newerLines := 0
	lines := searched.lines(0)
	span, _ := lines.Next(func(line []byte) bool {
		var err error
		snapshot, err = telemetry.Decode(line)
		if firstErr == nil {
			firstErr = err
		}
		if errors.Is(err, telemetry.ErrVersion) {
			newerLines++
			firstErr = err
		}
		return err == nil || newerLines == maxNewerLines
	})
	switch {
	case snapshot != nil:
		f.First = Entry{snapshot, span.Start, span.End}
		return nil
	case lines.Err() != nil:
		return lines.Err()
	case newerLines > 0:
		return firstErr
	case f.startsLikeRecording():
		return errEmpty
	case firstErr != nil:
		return fmt.Errorf("not a recording, or one with no whole line (%w)", firstErr)
	}
	return errors.New("not a recording, or one with no whole line")
}

// detectCompression looks for the start of a gzip member or of a plain line, and goes by whichever comes first. It
// cannot rely on the first bytes, which may be damaged. If the file has neither, recognised is false and the first
// byte decides.
func (f *File) detectCompression() (compressed, recognised bool) {
	const block, overlap = 64 << 10, 256
	for offset := int64(0); offset < f.size; offset += block {
		content := f.peek(offset, block+overlap)
		member := bytes.Index(content, memberStart)
		line := format.Index(content)
		if member >= 0 || line >= 0 {
			return line < 0 || member >= 0 && member < line, true
		}
	}
	return bytes.HasPrefix(f.peek(0, 1), memberStart[:1]), false
}

// isGzippedWhole reports whether the first member holds several snapshots, as after gzip was run on a plain recording.
func (f *File) isGzippedWhole() bool {
	text, err := newMemberReader(f.file, 0, f.size).member()
	if err != nil && !errors.Is(err, errTooLong) {
		return false
	}
	first, rest, _ := bytes.Cut(linelog.Trim(text), []byte("\n"))
	return len(rest) > 0 && format.Index(first) == 0
}

// startsLikeRecording reports whether a file with no whole snapshot is empty, or starts with a damaged one.
func (f *File) startsLikeRecording() bool {
	if f.size == 0 {
		return true
	}
	content := bytes.TrimRight(f.peek(0, min(f.size, telemetry.MaxDocument)), "\x00") // a crash can leave zeros
	if len(content) == 0 {
		return false // a file of nothing but zeros could be anything
	}
	if !f.compressed {
		return format.Index(content) == 0 || isTornLine(content)
	}
	if !eitherIsPrefix(content, memberStart) {
		return false
	}
	text, err := newMemberReader(bytes.NewReader(content), 0, int64(len(content))).member()
	return format.Index(text) == 0 || errors.Is(err, io.ErrUnexpectedEOF) && (len(text) == 0 || isTornLine(text))
}

// isTornLine reports whether the text is the start of a snapshot's line, and no more.
func isTornLine(text []byte) bool {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&json.RawMessage{})
	return eitherIsPrefix(text, []byte(lineStart)) && errors.Is(err, io.ErrUnexpectedEOF)
}

func eitherIsPrefix(a, b []byte) bool { return bytes.HasPrefix(a, b) || bytes.HasPrefix(b, a) }

func (f *File) peek(offset, length int64) []byte {
	content := make([]byte, length)
	n, _ := f.file.ReadAt(content, offset) // a Reader will get the same error and report it
	return content[:n]
}

// At returns the last snapshot that starts at or before an offset, or else the first.
func (f *File) At(offset int64) Entry {
	entry, _ := f.lastBefore(offset + 1) // a Reader will get the same error and report it
	if entry.Snapshot == nil {
		return f.First
	}
	return entry
}

// lastBefore returns the last snapshot that starts before an offset, which is empty if there is none.
func (f *File) lastBefore(offset int64) (last Entry, err error) {
	_, err = f.Before(offset, 1, func(entry Entry) { last = entry })
	return last, err
}

// Before visits, in order, about count of the snapshots that start before an offset, and at least one if there is
// one. It returns the snapshot after them, which is empty at the end of the file.
func (f *File) Before(offset int64, count int, visit func(Entry)) (Entry, error) {
	const maxBytes = 32 << 20 // a very large host gets a shorter history, so that seeking stays fast
	sample, ok := f.From(offset).Next()
	if !ok {
		sample = cmp.Or(f.Last, f.First) // Last is not yet known while the file is being opened.
	}
	for back := min(int64(count)*(sample.End-sample.Start), maxBytes); ; back *= 2 {
		r := f.From(max(offset-back, 0))
		visited := false
		entry, ok := r.Next()
		for ; ok && entry.Start < offset; entry, ok = r.Next() {
			visit(entry)
			visited = true
		}
		if visited || back >= offset || r.Err() != nil {
			return entry, r.Err()
		}
	}
}
