package recording

import (
	"io"
	"time"
)

// Excerpt returns the bytes that hold the snapshots from one time to another, which are a recording too. It is empty
// if there are none. A zero time sets no limit.
func (f *File) Excerpt(from, to time.Time) *io.SectionReader {
	var start int64
	if from.After(f.First.Time) {
		offset, found := f.Find(from)
		if !found {
			return io.NewSectionReader(f.file, 0, 0)
		}
		start = offset
	}
	end := f.size
	if !to.IsZero() {
		end = f.firstAfter(start, to)
	}
	return io.NewSectionReader(f.file, start, end-start)
}
