package recording

import (
	"io"
	"iter"
	"time"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/telemetry"
)

var format = linelog.Format{ThirdKey: `"host"`, MaxLine: telemetry.MaxDocument}

// lineReader is a linelog.Reader, or a memberReader for a compressed recording.
type lineReader interface {
	Next(accept func(line []byte) bool) (linelog.Span, bool)
	// Damaged returns how many lines were skipped so far, because they were cut off or were not snapshots.
	Damaged() int
	// Err returns the read error that stopped the reader early, if there was one.
	Err() error
}

// Reader reads a recording's snapshots in order.
type Reader struct{ lineReader }

// From returns a reader of the snapshots that start at or after any offset. If the offset is within a line, the rest
// of that line counts as damaged.
func (f *File) From(offset int64) *Reader { return &Reader{f.lines(offset)} }

// Since returns the snapshots from a time on. A read error is the last item.
func (f *File) Since(t time.Time) iter.Seq2[*telemetry.Snapshot, error] {
	return func(yield func(*telemetry.Snapshot, error) bool) {
		offset := f.First.Start
		found := true
		if t.After(f.First.Time) {
			offset, found = f.Find(t)
		}
		r := f.From(offset)
		for entry, ok := r.Next(); ok && found; entry, ok = r.Next() {
			if !yield(entry.Snapshot, nil) {
				return
			}
		}
		if r.Err() != nil {
			yield(nil, r.Err())
		}
	}
}

func (f *File) lines(offset int64) lineReader {
	if f.compressed {
		return newMemberReader(f.file, offset, f.size)
	}
	return format.NewReader(io.NewSectionReader(f.file, offset, max(f.size-offset, 0)), offset)
}

// Next returns the next snapshot, or false at the end.
func (r *Reader) Next() (Entry, bool) {
	var snapshot *telemetry.Snapshot
	span, ok := r.lineReader.Next(func(line []byte) bool {
		var err error
		snapshot, err = telemetry.Decode(line)
		return err == nil
	})
	if !ok {
		return Entry{}, false
	}
	return Entry{snapshot, span.Start, span.End}, true
}
