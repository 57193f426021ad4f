package resetlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/driver"
)

const (
	// summaryName is the file that saves a reader the log up to some point. Writers keep it up to date.
	summaryName    = "resets.summary.json"
	maxSummarySize = 16 << 20
	maxRecent      = 32
)

// Summary is what watchers show of the log. It is shared between readers: do not change it.
type Summary struct {
	Recent []Entry `json:"recent"`          // the last outcomes, oldest first
	Totals []Total `json:"totals"`          // by address, then result; they never fall, even if the log is rotated
	Error  string  `json:"error,omitempty"` // why the log cannot be read just now
}

// Total is how many resets of one device have ended one way.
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

func (s *Summary) add(e Entry) {
	if !slices.Contains(Outcomes, e.Result) {
		return
	}
	i, found := s.find(e.Address, e.Result)
	if !found {
		s.Totals = slices.Insert(s.Totals, i, Total{Address: e.Address, Result: e.Result})
	}
	s.Totals[i].Count++
	s.Recent = append(s.Recent[max(0, len(s.Recent)+1-maxRecent):], e)
}

// A position is how much of the log a summary covers.
type position struct {
	Offset   int64     `json:"offset"`
	Checksum uint32    `json:"checksum"` // of the bytes just before Offset, which tells a log that was replaced
	Newest   time.Time `json:"newest"`   // of the entries so far
}

// savedSummary is the content of the summary file. The entries are raw so that they pass through parse.
type savedSummary struct {
	Version int `json:"version"`
	position
	Totals []Total           `json:"totals"`
	Recent []json.RawMessage `json:"recent"`
}

// Follower keeps a Summary up to date, at the cost of one stat while nothing is logged. It takes no lock and
// writes nothing. It is not safe for concurrent use.
type Follower struct {
	dir     string
	summary Summary
	at      position
	seen    fs.FileInfo // the log, when it was last read
}

// Follow follows the log in a state folder, neither of which need exist yet. With "" there is none.
func Follow(dir string) *Follower {
	return &Follower{dir: dir, summary: Summary{Recent: []Entry{}, Totals: []Total{}}}
}

// Summary reads what has been logged since the last call.
func (f *Follower) Summary() Summary {
	if f.dir == "" {
		return f.summary
	}
	if f.at == (position{}) {
		f.load()
	}
	f.summary.Error = ""
	if err := f.catchUp(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.summary.Error = driver.Printable(err.Error())
	}
	return f.summary
}

// load starts from the summary file. Without a sound one, the whole log is read instead.
func (f *Follower) load() {
	file, err := open(filepath.Join(f.dir, summaryName), os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	var saved savedSummary
	err = json.NewDecoder(io.LimitReader(file, maxSummarySize)).Decode(&saved)
	if err != nil || saved.Version != Version || saved.Offset < 0 {
		return
	}
	summary := Summary{Recent: []Entry{}, Totals: []Total{}}
	for _, total := range saved.Totals {
		total.Address = driver.Address(driver.Printable(string(total.Address)))
		if i, twice := summary.find(total.Address, total.Result); !twice && slices.Contains(Outcomes, total.Result) {
			summary.Totals = slices.Insert(summary.Totals, i, total)
		}
	}
	for _, line := range saved.Recent {
		if entry, ok := parse(line); ok {
			summary.Recent = append(summary.Recent, entry)
		}
	}
	f.summary, f.at = summary, saved.position
}

func (f *Follower) catchUp() error {
	path := filepath.Join(f.dir, FileName)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if os.SameFile(info, f.seen) && info.Size() == f.seen.Size() && info.ModTime().Equal(f.seen.ModTime()) {
		return nil
	}
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()

	var counted time.Time
	if info.Size() < f.at.Offset || checksumBefore(file, f.at.Offset) != f.at.Checksum {
		f.at.Offset, counted = 0, f.at.Newest // it was rotated or trimmed, and old entries may still be there
	}
	if info.Size() > f.at.Offset {
		f.summary.Recent, f.summary.Totals = slices.Clone(f.summary.Recent), slices.Clone(f.summary.Totals)
		var length int64
		length, _, err = scan(io.NewSectionReader(file, f.at.Offset, info.Size()-f.at.Offset), func(e Entry) {
			if e.Time.After(counted) {
				f.summary.add(e)
			}
			if e.Time.After(f.at.Newest) {
				f.at.Newest = e.Time
			}
		})
		f.at.Offset += length
	}
	if f.at.Checksum = checksumBefore(file, f.at.Offset); err == nil {
		f.seen = info
	}
	return err
}

func checksumBefore(file *os.File, offset int64) uint32 {
	const window = 1024 // more than most entries, so it has a time and a run in it
	buffer := make([]byte, min(offset, window))
	n, _ := file.ReadAt(buffer, offset-int64(len(buffer))) // a short read gives another sum, as it should
	return crc32.ChecksumIEEE(buffer[:n])
}
