package resetlog

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
)

const (
	// turnPatience bounds the wait for other writers, since whoever can read the log can also lock it.
	turnPatience = time.Second
	// summaryLag is how much of the log refusals may leave for every reader to go through.
	summaryLag = 16 << 10
)

// Line returns the entry as the log holds it.
func (e Entry) Line() []byte {
	e.Version = Version
	e.Time = e.Time.UTC()
	line, _ := json.Marshal(e) // Append refuses an entry for which this fails
	return append(line, '\n')
}

// Append adds an entry to the log in dir, making both if need be. Any number of processes may append at once.
// Unless the entry is of a refusal that touched nothing, it is on the disk when Append returns.
func Append(dir string, entry Entry) error {
	line := entry.printable().within(maxLine).Line()
	if _, readable := parse(line); !readable {
		return errors.New("the entry lacks an address, a result, or a possible time and duration")
	}
	if err := statedir.Make(dir); err != nil {
		return err
	}
	path := filepath.Join(dir, FileName)
	file, err := open(path, os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	before, err := appendLine(file, line)
	if before == 0 {
		_ = file.Chmod(statedir.FileMode(dir)) // only its owner can
	}
	if err == nil && (entry.Result != Refused || len(entry.Killed) > 0) {
		err = file.Sync()
	}
	// Without a summary, nothing would carry the first outcomes over a rotation.
	_, noSummary := os.Lstat(filepath.Join(dir, summaryName))
	lagging := before/summaryLag != (before+int64(len(line)))/summaryLag
	if lagging || noSummary != nil && slices.Contains(Outcomes, entry.Result) {
		SaveSummary(dir)
	}
	return errors.Join(err, file.Close())
}

// appendLine returns the size that the file had. The line goes out in one write, which is what keeps writers
// apart; they take turns only so that one's unfinished write is not taken for the remains of a crash.
func appendLine(file *os.File, line []byte) (before int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), turnPatience)
	defer cancel()
	turn := flock.New(file.Name(), flock.SetFlag(os.O_RDONLY))
	_, _ = turn.TryLockContext(ctx, time.Millisecond)
	defer turn.Close()

	return linelog.Append(file, line)
}
