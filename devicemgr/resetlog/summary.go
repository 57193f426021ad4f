package resetlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/statedir"
)

const (
	// summaryName is the file in which writers save a tally after each outcome. It outlasts the log.
	summaryName = "resets.summary.json"
	// spareName is a copy that names nobody. It serves when the summary is damaged, or closed to the reader.
	spareName      = summaryName + ".spare"
	maxSummarySize = 16 << 20
	// crcKey is the file's last key. Its value is the checksum of the text before it. Release 0.1.0 wrote none.
	crcKey = `,"crc":`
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

// Sum adds up all of the totals.
func (s *Summary) Sum() (sum int) {
	for _, total := range s.Totals {
		sum += total.Count
	}
	return sum
}

func (s *Summary) find(address driver.Address, result Result) (int, bool) {
	return slices.BinarySearchFunc(s.Totals, Total{Address: address, Result: result}, func(a, b Total) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Result, b.Result))
	})
}

func (s *Summary) increase(address driver.Address, result Result, count int) {
	i, found := s.find(address, result)
	if !found {
		s.Totals = slices.Insert(s.Totals, i, Total{Address: address, Result: result})
	}
	s.Totals[i].Count += count
}

// savedTally is the content of the summary file and of its copy.
type savedTally struct {
	Version int `json:"version"`
	position
	Summary
	CRC *uint32 `json:"crc,omitempty"`
}

// saveSummary brings the summary file and its copy up to date with the log.
func saveSummary(dir string) error {
	t := loadTally(dir)
	if _, err := t.catchUp(dir); err != nil {
		return err
	}
	return errors.Join(
		writeTally(filepath.Join(dir, spareName), t.Anonymous(), t.at, statedir.FileMode(dir)),
		writeTally(filepath.Join(dir, summaryName), t.Summary, t.at, summaryMode(dir)))
}

func writeTally(path string, summary Summary, at position, mode fs.FileMode) error {
	saved := savedTally{Version: Version, position: at, Summary: summary}
	content, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	content = bytes.TrimSuffix(content, []byte("}"))
	content = fmt.Appendf(content, "%s%d}", crcKey, crc32.ChecksumIEEE(content))
	return renameio.WriteFile(path, content, 0,
		renameio.WithStaticPermissions(mode), renameio.WithTempDir(filepath.Dir(path)))
}

// loadTally reads the summary file, or else its copy. Without either, the tally is empty.
func loadTally(dir string) tally {
	t, ok := readTally(filepath.Join(dir, summaryName))
	if !ok {
		t, _ = readTally(filepath.Join(dir, spareName))
	}
	return t
}

// readTally trusts none of the file's text, since other users write it.
func readTally(path string) (t tally, ok bool) {
	t = newTally()
	file, err := statedir.Open(path, os.O_RDONLY)
	if err != nil {
		return t, false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSummarySize))
	var saved savedTally
	if err != nil || json.Unmarshal(content, &saved) != nil || saved.Version != Version || saved.Totals == nil {
		return t, false
	}
	covered, _, _ := bytes.Cut(content, []byte(crcKey))
	if saved.CRC != nil && *saved.CRC != crc32.ChecksumIEEE(covered) {
		return t, false
	}
	t.at = saved.position
	for _, total := range saved.Totals {
		if slices.Contains(Outcomes, total.Result) {
			t.increase(driver.Address(driver.Printable(string(total.Address))), total.Result, total.Count)
		}
	}
	for _, entry := range saved.Recent {
		t.Recent = append(t.Recent, entry.printable())
	}
	return t, true
}
