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
	// lockTimeout limits the wait for other writers, since whoever can read the log can also lock it.
	lockTimeout = time.Second
	// summaryLag is how far the log may grow before Append saves the summary again.
	summaryLag = 16 << 10
)

// Line returns the entry as the log holds it.
func (e Entry) Line() []byte {
	e.Version = Version
	e.Time = e.Time.UTC()
	line, _ := json.Marshal(e) // Append refuses an entry for which this fails
	return append(line, '\n')
}

// Append adds an entry to the log in dir, and creates both if needed. Any number of processes may append at once.
// The entry is synced to disk before Append returns, unless it is a refusal that killed no process.
func Append(dir string, entry Entry) error {
	line := entry.printable().shortened(maxLine).Line()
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
		_ = file.Chmod(statedir.FileMode(dir)) // this fails unless we own the file
	}
	if err == nil && (entry.Result != Refused || len(entry.Killed) > 0) {
		err = file.Sync()
	}
	if needsSummary(dir, entry, before, before+int64(len(line))) {
		SaveSummary(dir)
	}
	return errors.Join(err, file.Close())
}

// needsSummary reports whether to save the summary after an entry has grown the log from one size to another.
func needsSummary(dir string, entry Entry, before, after int64) bool {
	if before/summaryLag != after/summaryLag {
		return true
	}
	// Without a summary file, a rotation would lose the first outcomes.
	_, err := os.Lstat(filepath.Join(dir, summaryName))
	return err != nil && slices.Contains(Outcomes, entry.Result)
}

// appendLine returns the size that the file had. Lines cannot mix, because each is a single write. The lock only
// keeps a writer from mistaking another's unfinished write for the remains of a crash, so it goes on without the lock
// after lockTimeout.
func appendLine(file *os.File, line []byte) (before int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(file.Name(), flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLockContext(ctx, time.Millisecond)
	defer lock.Close()

	return linelog.Append(file, line)
}
