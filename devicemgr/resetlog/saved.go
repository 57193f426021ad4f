package resetlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/statedir"
)

const (
	// summaryName is the file that holds the totals up to some point in the log, so that readers can start there.
	// Writers keep it up to date.
	summaryName = "resets.summary.json"
	// spareName is a copy of that file. After a rotation nothing else has the totals, so without a copy one damaged
	// byte would lose them.
	spareName      = summaryName + ".spare"
	maxSummarySize = 16 << 20
)

var errDamagedSummary = errors.New("the summary is damaged")

// savedSummary is the content of the summary file. The entries are raw so that they pass through parse.
type savedSummary struct {
	Version int `json:"version"`
	position
	Newest  time.Time         `json:"newest"` // of the last outcome; only release 0.1.0 reads it
	Totals  []Total           `json:"totals"`
	Recent  []json.RawMessage `json:"recent"`
	Counted []uint64          `json:"counted,omitempty"` // release 0.1.0 wrote neither this nor the CRC
	CRC     *uint32           `json:"crc,omitempty"`     // of the file's text before this key, which is the last
}

const crcKey = `,"crc":`

// SaveSummary saves the totals. Later readers can then skip the log so far, and the totals survive a rotation.
func SaveSummary(dir string) {
	f := Follow(dir)
	summary := f.Summary()
	if summary.Error != "" || f.at.Offset == 0 {
		return
	}
	// If a write fails, readers use the older summary.
	mode, private := summaryMode(dir)
	_ = f.save(dir, mode, spareName, summaryName)
	if private {
		f.summary = summary.Anonymous()
		_ = f.save(dir, statedir.FileMode(dir), publicName)
	}
}

// save writes the tally to each of the named files, whole or not at all.
func (t *tally) save(dir string, mode fs.FileMode, names ...string) error {
	saved := savedSummary{Version: Version, position: t.at, Totals: t.summary.Totals, Counted: t.counted}
	for _, entry := range t.summary.Recent {
		saved.Recent = append(saved.Recent, entry.Line())
		saved.Newest = entry.Time
	}
	content, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	saved.CRC = new(crc32.ChecksumIEEE(bytes.TrimSuffix(content, []byte("}"))))
	content, err = json.Marshal(saved)
	if err != nil {
		return err
	}
	for _, name := range names {
		err = errors.Join(err, renameio.WriteFile(filepath.Join(dir, name), content, 0,
			renameio.WithStaticPermissions(mode), renameio.WithTempDir(dir)))
	}
	return err
}

// loadTally reads the summary file, or its copy if it is damaged. If the file was removed, which starts the totals
// again, the copy is not used.
func loadTally(dir string) (tally, error) {
	loaded, err := readTally(filepath.Join(dir, summaryName))
	if errors.Is(err, fs.ErrPermission) {
		return readTally(filepath.Join(dir, publicName))
	}
	if !errors.Is(err, errDamagedSummary) {
		return loaded, err
	}
	loaded, err = readTally(filepath.Join(dir, spareName))
	if err != nil {
		return tally{}, errDamagedSummary
	}
	return loaded, nil
}

func readTally(path string) (tally, error) {
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return tally{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSummarySize))
	if err != nil {
		return tally{}, errDamagedSummary
	}
	var saved savedSummary
	err = json.Unmarshal(content, &saved)
	if err != nil || saved.Version != Version || saved.Offset < 0 || saved.Totals == nil {
		return tally{}, errDamagedSummary
	}
	if saved.CRC != nil || saved.Counted != nil {
		covered := content[:max(bytes.LastIndex(content, []byte(crcKey)), 0)]
		if saved.CRC == nil || *saved.CRC != crc32.ChecksumIEEE(covered) {
			return tally{}, errDamagedSummary
		}
	}
	return saved.tally(), nil
}

// tally trusts none of the file's text, since other users write it.
func (s *savedSummary) tally() tally {
	t := newTally()
	t.at = s.position
	t.counted = s.Counted
	for _, total := range s.Totals {
		total.Address = driver.Address(driver.Printable(string(total.Address)))
		i, twice := t.summary.find(total.Address, total.Result)
		if !twice && slices.Contains(Outcomes, total.Result) {
			t.summary.Totals = slices.Insert(t.summary.Totals, i, total)
		}
	}
	for _, line := range s.Recent {
		entry, ok := parse(line)
		if !ok {
			continue
		}
		t.summary.Recent = append(t.summary.Recent, entry)
		if s.Counted == nil {
			t.counted = append(t.counted, fingerprint(entry))
		}
	}
	return t
}
