package resetlog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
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
func Append(dir string, entry Entry) error { return appendEntry(dir, entry, false) }

// AppendPrivately is Append for a host where users may not see each other's processes. It first makes the log private.
// If it cannot, the entry is logged without names.
func AppendPrivately(dir string, entry Entry) error { return appendEntry(dir, entry, true) }

func appendEntry(dir string, entry Entry, private bool) error {
	if _, readable := parse(entry.Line()); !readable {
		return errors.New("the entry lacks an address, a result, or a possible time and duration")
	}
	if err := statedir.Make(dir); err != nil {
		return err
	}
	file, err := open(filepath.Join(dir, FileName), os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	modeErr := setModeIfNew(file, private)
	mustSync := entry.Result != Refused || len(entry.Killed) > 0
	if private && closeToOthers(file) != nil {
		entry = entry.Anonymous()
	}
	line := entry.printable().shortened(maxLine).Line()
	before, err := appendLine(file, line)
	if err == nil && mustSync {
		err = file.Sync()
	}
	if needsSummary(dir, entry, before, before+int64(len(line))) {
		SaveSummary(dir)
	}
	if private {
		_ = MakePrivate(dir) // The files that stay open do not have this entry, and gc-exporter reports them.
	}
	return errors.Join(err, modeErr, file.Close())
}

// setModeIfNew gives an empty log its permissions, which must not depend on the umask.
func setModeIfNew(file *os.File, private bool) error {
	info, err := file.Stat()
	if err != nil || info.Size() > 0 {
		return err
	}
	folder, err := os.Stat(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	mode := folder.Mode() & 0o666
	if private && !everyoneWritesIn(folder) {
		mode = privateMode(folder)
	}
	err = file.Chmod(mode)
	if errors.Is(err, fs.ErrPermission) { // Another user, or logrotate, has made it.
		return nil
	}
	return err
}

// needsSummary reports whether to save the summary after an entry has grown the log from one size to another.
func needsSummary(dir string, entry Entry, before, after int64) bool {
	if before/summaryLag != after/summaryLag {
		return true
	}
	// Without a summary file, a rotation would lose the first outcomes. Of a private log, most users see nothing else.
	_, err := os.Lstat(filepath.Join(dir, summaryName))
	_, private := summaryMode(dir)
	return (err != nil || private) && slices.Contains(Outcomes, entry.Result)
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
