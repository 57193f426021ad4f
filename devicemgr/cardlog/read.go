package cardlog

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
)

const (
	// FileName is the log's name in the state folder.
	FileName = "cards.jsonl"
	// summaryName is what the log adds up to, so that a command need not read it all. It can be made anew.
	summaryName    = "cards.summary.json"
	maxSummarySize = 16 << 20
)

// A position is the end of an entry in the log, with enough of that entry to tell whether the log is still the same.
type position struct {
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc"`
}

// positionOf returns the position after the entry at these bytes. It is zero if they cannot be read.
func positionOf(log *os.File, span linelog.Span) position {
	length := span.End - span.Start
	if length <= 0 || length > int64(2*format.MaxLine) {
		return position{}
	}
	line := make([]byte, length)
	if _, err := log.ReadAt(line, span.Start); err != nil {
		return position{}
	}
	return position{Offset: span.End, Length: length, CRC: crc32.ChecksumIEEE(line)}
}

func (p position) isIn(log *os.File) bool {
	return p == positionOf(log, linelog.Span{Start: p.Offset - p.Length, End: p.Offset})
}

// A summary is the state at a position of the log.
type summary struct {
	Version int      `json:"version"`
	At      position `json:"at"`
	// LeftOut is the date of the newest failure or repair that State lacks.
	LeftOut time.Time `json:"left_out,omitzero"`
	State   *state    `json:"state"`
}

// A reader follows the log.
type reader struct {
	dir     string
	state   *state
	at      position
	leftOut time.Time

	seen    fs.FileInfo // the log when it was last read
	started bool
	err     error // why the log could not be read
	unsaved bool  // the summary on disk is behind
	// news is when another process's last entry about each card came in.
	news map[string]time.Time
}

func newReader(dir string) reader {
	return reader{dir: dir, state: newState(), news: map[string]time.Time{}}
}

// catchUp makes the state that of the whole log, with everything since a date. If that fails, it keeps the last state.
func (r *reader) catchUp(needed time.Time) {
	defer func() { r.started = true }()
	info, err := os.Lstat(filepath.Join(r.dir, FileName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.startAgain()
		r.seen = nil
		r.err = nil
	case err != nil:
		r.err = err
	case r.err != nil || !isUnchanged(r.seen, info) || r.leftOut.After(needed):
		r.err = r.read(needed)
		r.seen = info
	}
}

func isUnchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Size() == now.Size() &&
		before.ModTime().Equal(now.ModTime())
}

func (r *reader) startAgain() {
	r.state = newState()
	r.at = position{}
	r.leftOut = time.Time{}
}

func (r *reader) read(needed time.Time) error {
	log, err := statedir.Open(filepath.Join(r.dir, FileName), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer log.Close()
	if !r.started {
		r.loadSummary()
	}
	if !r.at.isIn(log) || r.leftOut.After(needed) {
		r.startAgain()
	}
	end, err := log.Seek(0, io.SeekEnd)
	if err != nil || end == r.at.Offset {
		return err
	}

	next := r.state.clone()
	var last linelog.Span
	_, err = scan(io.NewSectionReader(log, r.at.Offset, end-r.at.Offset), r.at.Offset, nil, func(e Entry, span linelog.Span) {
		next.apply(e)
		last = span
		if r.started {
			r.news[e.Key] = time.Now()
		}
	})
	if err == nil && last.End > 0 {
		r.state = next
		r.at = positionOf(log, last)
		r.unsaved = true
	}
	return err
}

// loadSummary does nothing if the summary is missing or damaged, since the log has all that it has.
func (r *reader) loadSummary() {
	file, err := statedir.Open(filepath.Join(r.dir, summaryName), os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSummarySize))
	saved := summary{State: newState()}
	if err != nil || !linelog.IsIntact(content) || json.Unmarshal(content, &saved) != nil {
		return
	}
	if saved.Version != Version || saved.State == nil || saved.At.Offset == 0 || !saved.State.check() {
		return
	}
	r.state = saved.State
	r.at = saved.At
	r.leftOut = saved.LeftOut
}

// check indexes a state that another user may have written, and makes its text safe to show.
func (s *state) check() bool {
	s.Host.Name = driver.Printable(s.Host.Name)
	for i := range s.Left {
		s.Left[i] = driver.Address(driver.Printable(string(s.Left[i])))
	}
	for i, card := range s.Cards {
		if card == nil || card.Address == "" || s.card(card.Key) != nil {
			return false
		}
		s.index[card.Key] = i
		card.makePrintable()
	}
	return true
}

func (c *Card) makePrintable() {
	c.Facts = c.printable()
	var texts []*string
	if c.Removal != nil {
		texts = append(texts, &c.Removal.Message)
	}
	for i := range c.Drains {
		texts = append(texts, &c.Drains[i].Reason, &c.Drains[i].By, (*string)(&c.Drains[i].Cause))
		texts = append(texts, (*string)(&c.Drains[i].Place))
		if earlier := c.Drains[i].Earlier; earlier != nil {
			texts = append(texts, &earlier.Message)
		}
	}
	for i := range c.Faults {
		texts = append(texts, (*string)(&c.Faults[i].Code))
	}
	for i := range c.Repairs {
		texts = append(texts, &c.Repairs[i].Message)
	}
	for _, text := range texts {
		*text = driver.Printable(*text)
	}
}
