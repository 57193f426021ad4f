// Package recording stores snapshots in a file, one JSON document on each line, and finds them again by time.
// There is no index: a reader can start at any byte, so it bisects the file, and opens one of any size at once.
//
// In a compressed recording each line is a gzip member of its own, which keeps that true, and which zcat reads.
package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sort"
	"time"

	"example.com/gctools/telemetry"
	"example.com/gctools/userfile"
)

// File is a recording as it was when it was opened. It is safe for concurrent use.
type File struct {
	// First and Last are its first and last whole snapshots.
	First, Last Entry

	file       *os.File
	size       int64
	compressed bool
}

// Entry is a snapshot, and the bytes of the file that hold it.
type Entry struct {
	*telemetry.Snapshot
	Start, End int64
}

var errEmpty = errors.New("it holds no whole snapshot")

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

// openRegular looks before it opens, since opening a pipe can block and opening a device can have effects.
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

// inspect finds the ends of a recording. With errEmpty it still returns the file.
func inspect(file *os.File) (*File, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, size: size}
	f.compressed = bytes.Equal(f.peek(0, 1), memberStart[:1])

	r := f.From(0)
	line, err := r.firstLine()
	if err == nil {
		f.First.Snapshot, err = telemetry.Decode(line)
	}
	switch {
	case err == nil:
		f.First.End = r.offset()
	case f.isCutOff(0):
		return f, errEmpty
	case errors.Is(err, telemetry.ErrVersion), errors.Is(err, errOnePiece):
		return nil, err
	default:
		return nil, fmt.Errorf("not a recording, by its first line (%w)", err)
	}

	for back := f.First.End; f.Last.Snapshot == nil; back *= 2 {
		r := f.From(max(size-back, 0))
		for entry, ok := r.Next(); ok; entry, ok = r.Next() {
			f.Last = entry
		}
		if r.Err != nil {
			return nil, r.Err
		} else if f.Last.Snapshot == nil && back >= size {
			return nil, errors.New("it changed while it was read")
		}
	}
	return f, nil
}

// isCutOff reports whether the file from this offset on is no more than the start of one snapshot.
func (f *File) isCutOff(offset int64) bool {
	if f.size-offset > telemetry.MaxDocument {
		return false
	}
	rest := bytes.TrimRight(f.peek(offset, f.size-offset), "\x00") // a crash can leave zeros after what was written
	if len(rest) == 0 {
		return offset > 0 || f.size == 0 // a file of nothing but zeros could be anything
	}
	agree := func(a, b []byte) bool { return bytes.HasPrefix(a, b) || bytes.HasPrefix(b, a) }
	start := []byte(`{"version":1,"time":"`)
	if f.compressed {
		text, err := f.From(offset).member()
		return agree(rest, memberStart) && err != nil && !errors.Is(err, errOnePiece) && agree(text, start)
	}
	err := json.NewDecoder(bytes.NewReader(rest)).Decode(&json.RawMessage{})
	return agree(rest, start) && !bytes.ContainsRune(rest, '\n') && errors.Is(err, io.ErrUnexpectedEOF)
}

func (f *File) peek(offset, length int64) []byte {
	content := make([]byte, length)
	n, _ := f.file.ReadAt(content, offset) // a reader meets the same error, and reports it
	return content[:n]
}

// Find returns an offset from which the next snapshot is the first that is not before t, if there is one.
func (f *File) Find(t time.Time) int64 {
	// What one probe finds holds for every offset up to that snapshot's start, which spares most of the last ones.
	var known Entry
	var knownFrom int64
	return int64(sort.Search(int(f.Last.Start)+1, func(i int) bool {
		if offset := int64(i); known.Snapshot == nil || offset < knownFrom || offset > known.Start {
			known, _ = f.From(offset).Next()
			knownFrom = offset
		}
		return known.Snapshot == nil || !known.Time.Before(t)
	}))
}

// Before visits about so many of the snapshots that start before an offset, in order, and at least one if there
// is one. It returns the snapshot after them, which is empty at the end.
func (f *File) Before(offset int64, count int, visit func(*telemetry.Snapshot)) (Entry, error) {
	const mostBytes = 32 << 20 // which makes the history of a very large host shorter, rather than a seek slow
	sample, ok := f.From(offset).Next()
	if !ok {
		sample = f.Last
	}
	for back := min(int64(count)*(sample.End-sample.Start), mostBytes); ; back *= 2 {
		r, visited := f.From(max(offset-back, 0)), false
		entry, ok := r.Next()
		for ; ok && entry.Start < offset; entry, ok = r.Next() {
			visit(entry.Snapshot)
			visited = true
		}
		if visited || back >= offset || r.Err != nil {
			return entry, r.Err
		}
	}
}
