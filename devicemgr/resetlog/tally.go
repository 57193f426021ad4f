package resetlog

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/internal/statedir"
)

const (
	maxRecent = 32
	// maxRecentLine keeps the recent entries within half of what a snapshot may hold.
	maxRecentLine = 64 << 10
)

// A tally is a summary, and the position in the log from which to go on counting.
type tally struct {
	Summary
	at    position
	added []Entry // the outcomes that the last catchUp counted
}

func newTally() tally { return tally{Summary: Summary{Recent: []Entry{}, Totals: []Total{}}} }

// A position is the end of an entry in the log.
type position struct {
	Offset   int64  `json:"offset"`
	Checksum uint32 `json:"checksum"` // of the bytes just before Offset, to detect a replaced log
}

func positionIn(log *os.File, offset int64) position {
	const window = 1024 // longer than most entries, so it includes a time and a run id
	buffer := make([]byte, min(offset, window))
	n, _ := log.ReadAt(buffer, offset-int64(len(buffer))) // A short read gives another sum, as it should.
	return position{offset, crc32.ChecksumIEEE(buffer[:n])}
}

// catchUp counts the outcomes that the tally lacks. It reports whether it could go on from its position.
func (t *tally) catchUp(dir string) (inPlace bool, err error) {
	t.Totals = slices.Clone(t.Totals) // A caller may still have them.
	t.added = nil
	log, err := statedir.Open(filepath.Join(dir, FileName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		t.addRotated(dir)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer log.Close()

	offset := t.at.Offset
	inPlace = offset > 0 && positionIn(log, offset) == t.at
	if !inPlace {
		offset, err = t.findPlace(log)
		if err != nil {
			return false, err
		}
	}
	// The position stays at the end of the last entry, since what follows may be a line that is still being written.
	_, err = scanFrom(log, offset, func(e Entry, end int64) {
		t.add(e)
		offset = end
	})
	t.at = positionIn(log, offset)
	return inPlace, err
}

// findPlace returns the offset from which a log that was rotated or edited is new, and counts what was rotated away.
// The recent outcomes show where the counting stopped. Times cannot, since the clock may have been wrong.
func (t *tally) findPlace(log *os.File) (offset int64, err error) {
	_, err = scanFrom(log, 0, t.findCounted(&offset))
	if err != nil || offset > 0 {
		return offset, err
	}
	t.addRotated(filepath.Dir(log.Name()))
	_, err = scanFrom(log, 0, t.findCounted(&offset)) // A log that was copied and trimmed shares entries with its copy.
	return offset, err
}

func scanFrom(log *os.File, offset int64, visit func(e Entry, end int64)) (damaged int, err error) {
	return scan(io.NewSectionReader(log, offset, math.MaxInt64), offset, visit)
}

// addRotated counts what follows the recent outcomes in the rotated logs. Logs that have none of them may be older,
// so they count only for an empty tally.
func (t *tally) addRotated(dir string) {
	paths := rotatedLogs(dir)
	first := len(paths)
	var offset int64
	for first > 0 && offset == 0 {
		first--
		scanRotated(paths[first], t.findCounted(&offset))
	}
	if offset == 0 && len(t.Totals) > 0 {
		return
	}
	for _, path := range paths[first:] {
		scanRotated(path, func(e Entry, end int64) {
			if end > offset {
				t.add(e)
			}
		})
		offset = 0
	}
}

// findCounted returns a visitor that moves the offset to the end of each recent outcome that it sees.
func (t *tally) findCounted(offset *int64) func(Entry, int64) {
	return func(e Entry, end int64) {
		if slices.ContainsFunc(t.Recent, e.isSameAs) {
			*offset = end
		}
	}
}

func (e *Entry) isSameAs(other Entry) bool {
	return e.Time.Equal(other.Time) && e.Run == other.Run && e.Address == other.Address && e.Result == other.Result
}

func (t *tally) add(e Entry) {
	if !slices.Contains(Outcomes, e.Result) {
		return
	}
	t.increase(e.Address, e.Result, 1)
	t.Recent = keepLast(append(t.Recent, e.shortened(maxRecentLine)), maxRecent)
	t.added = keepLast(append(t.added, e), maxBurst)
}

func keepLast(entries []Entry, count int) []Entry { return entries[max(0, len(entries)-count):] }
