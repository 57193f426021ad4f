package resetlog

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/driver"
)

const (
	maxRecent = 32
	// maxRecentLine keeps the recent entries within half of what a snapshot may hold.
	maxRecentLine = 64 << 10
	// maxFingerprints is the number of recent outcomes that can be recognised after the log is rotated or edited.
	maxFingerprints = 1024
)

// Summary is what monitors show of the log. It is shared between readers: do not change it.
type Summary struct {
	Recent []Entry `json:"recent"`          // the last outcomes, and all that are new; oldest first
	Totals []Total `json:"totals"`          // by address, then result; they never fall, even if the log is rotated
	Error  string  `json:"error,omitempty"` // why the log cannot be read just now
}

// Total is how many resets of one device have had one result.
type Total struct {
	Address driver.Address `json:"address"`
	Result  Result         `json:"result"`
	Count   int            `json:"count"`
}

// Count returns one of the totals.
func (s *Summary) Count(address driver.Address, result Result) int {
	if i, found := s.find(address, result); found {
		return s.Totals[i].Count
	}
	return 0
}

func (s *Summary) find(address driver.Address, result Result) (int, bool) {
	return slices.BinarySearchFunc(s.Totals, Total{Address: address, Result: result}, func(a, b Total) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Result, b.Result))
	})
}

// A position is how much of the log a tally covers.
type position struct {
	Offset   int64  `json:"offset"`
	Checksum uint32 `json:"checksum"` // of the bytes just before Offset, to detect a replaced log
}

// isIn reports whether the file is the one in which the position was taken.
func (p position) isIn(file *os.File) bool {
	return p.Offset > 0 && checksumBefore(file, p.Offset) == p.Checksum
}

// A tally is a summary, and what is needed to continue counting from it.
type tally struct {
	summary Summary
	at      position
	// counted has the fingerprints of the last outcomes, oldest first. They separate old entries from new ones if the
	// position is lost. Times cannot do that, since the clock may have been wrong.
	counted []uint64
	// added has the outcomes since a follower last took them.
	added []Entry
}

func newTally() tally { return tally{summary: Summary{Recent: []Entry{}, Totals: []Total{}}} }

func fingerprint(e Entry) uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, e.Time.UnixNano(), e.Run, e.Address, e.Result)
	return hash.Sum64()
}

// clone returns a copy that can be changed without affecting a summary that a caller already has.
func (t tally) clone() tally {
	t.summary.Recent = slices.Clone(t.summary.Recent)
	t.summary.Totals = slices.Clone(t.summary.Totals)
	t.counted = slices.Clone(t.counted)
	return t
}

func (t *tally) add(e Entry) {
	if !slices.Contains(Outcomes, e.Result) {
		return
	}
	s := &t.summary
	i, found := s.find(e.Address, e.Result)
	if !found {
		s.Totals = slices.Insert(s.Totals, i, Total{Address: e.Address, Result: e.Result})
	}
	s.Totals[i].Count++
	s.Recent = appendKeepingLast(s.Recent, e.shortened(maxRecentLine), maxRecent)
	t.added = appendKeepingLast(t.added, e, maxBurst)
	t.counted = appendKeepingLast(t.counted, fingerprint(e), maxFingerprints)
}

// appendKeepingLast appends an item, and drops the oldest items so that at most limit remain.
func appendKeepingLast[T any](list []T, item T, limit int) []T {
	excess := max(0, len(list)+1-limit)
	return append(list[excess:], item)
}

// isAheadOf reports whether t has counted all that the other has, and more.
func (t *tally) isAheadOf(other *tally) bool {
	for _, total := range other.summary.Totals {
		if t.summary.Count(total.Address, total.Result) < total.Count {
			return false
		}
	}
	return !slices.Equal(t.summary.Totals, other.summary.Totals)
}

// endOfCounted returns the offset after the last entry of input that was counted, or 0 if it has none.
func (t *tally) endOfCounted(input io.Reader) (offset int64, err error) {
	counted := make(map[uint64]bool, len(t.counted))
	for _, mark := range t.counted {
		counted[mark] = true
	}
	if len(counted) == 0 {
		return 0, nil
	}
	_, err = scan(input, 0, func(e Entry, end int64) {
		if counted[fingerprint(e)] {
			offset = end
		}
	})
	return offset, err
}

// Follower keeps a Summary up to date, at the cost of one stat while nothing is logged. It takes no lock and
// writes nothing. It is not safe for concurrent use.
type Follower struct {
	dir string
	tally
	burst   burst
	started bool        // the summary file has been read
	seen    fs.FileInfo // the log or the public summary when it was last read, or nil if there was none
}

// Follow follows the log in a state folder, which need not exist yet. If dir is "", the summary stays empty.
func Follow(dir string) *Follower { return &Follower{dir: dir, tally: newTally()} }

// Summary reads what has been logged since the last call.
func (f *Follower) Summary() Summary {
	if f.dir == "" {
		return f.summary
	}
	isFirst := !f.started
	err := f.catchUp()
	if !isFirst {
		f.burst.add(f.added)
	}
	f.added = nil
	f.summary.Error = ""
	if err != nil {
		f.summary.Error = driver.Printable(err.Error())
	}
	summary := f.summary
	summary.Recent = f.burst.before(summary.Recent)
	return summary
}

func (f *Follower) catchUp() error {
	first := !f.started
	if first {
		f.start()
	}
	path := filepath.Join(f.dir, FileName)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if first || f.seen != nil {
			f.adoptSaved()
			f.addRotated()
		}
		f.seen = nil
		return nil
	}
	if err != nil {
		return err
	}
	if f.hasSeen(info) {
		return nil
	}
	file, err := open(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrPermission) && f.followPublic() {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return f.countNewEntries(file, info)
}

// hasSeen reports whether the file is the one that was last read, and is unchanged.
func (f *Follower) hasSeen(info fs.FileInfo) bool {
	return os.SameFile(info, f.seen) && info.Size() == f.seen.Size() && info.ModTime().Equal(f.seen.ModTime())
}

// countNewEntries adds the entries of the open log that have not been counted yet.
func (f *Follower) countNewEntries(file *os.File, info fs.FileInfo) error {
	offset, err := f.firstUncounted(file, info.Size())
	if err != nil {
		return err
	}
	// The position stays at the end of the last entry, since what follows may be a line that is still being written.
	f.tally = f.clone()
	uncounted := io.NewSectionReader(file, offset, max(info.Size()-offset, 0))
	_, err = scan(uncounted, offset, func(e Entry, end int64) {
		f.add(e)
		offset = end
	})
	f.at = position{offset, checksumBefore(file, offset)}
	if err == nil {
		f.seen = info
	}
	return err
}

// start reads the summary file. If both copies are damaged, it recovers what totals it can from the rotated logs.
func (f *Follower) start() {
	f.started = true
	saved, err := loadTally(f.dir)
	if err == nil {
		f.tally = saved
	}
	if errors.Is(err, errDamagedSummary) {
		for _, path := range slices.Backward(rotatedLogs(f.dir)) {
			f.addFile(path, 0)
		}
	}
}

// firstUncounted returns the offset in the log from which its entries are new. If the log was rotated, it first
// counts the remaining entries of the rotated logs.
func (f *Follower) firstUncounted(log *os.File, size int64) (int64, error) {
	if !f.at.isIn(log) {
		f.adoptSaved()
	}
	if f.at.isIn(log) {
		return f.at.Offset, nil
	}
	offset, err := f.endOfCounted(io.NewSectionReader(log, 0, size))
	if err != nil || offset > 0 {
		return offset, err
	}
	if !f.addRotated() {
		return 0, nil
	}
	// A log that was copied and then trimmed shares entries with its copy.
	return f.endOfCounted(io.NewSectionReader(log, 0, size))
}

// adoptSaved switches to the summary file if a writer has counted entries that are no longer in the log.
func (f *Follower) adoptSaved() {
	saved, err := loadTally(f.dir)
	if err == nil && saved.isAheadOf(&f.tally) {
		f.tally = saved
	}
}

func checksumBefore(file *os.File, offset int64) uint32 {
	const window = 1024 // longer than most entries, so it includes a time and a run id
	buffer := make([]byte, min(offset, window))
	n, _ := file.ReadAt(buffer, offset-int64(len(buffer))) // a short read gives another sum, as it should
	return crc32.ChecksumIEEE(buffer[:n])
}
