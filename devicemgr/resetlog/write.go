package resetlog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
)

// lockTimeout limits the wait for other writers, since whoever can read the log can also lock it.
const lockTimeout = time.Second

// Line returns the entry as the log holds it.
func (e Entry) Line() []byte {
	e.Version = Version
	e.Time = e.Time.UTC()
	line, _ := json.Marshal(e) // Append refuses an entry for which this fails
	return append(line, '\n')
}

// Append adds an entry to the log in dir, and creates both if needed. Any number of processes may append at once.
// The entry is synced to disk before Append returns.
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
	file, err := statedir.Open(filepath.Join(dir, FileName), os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	modeErr := setModeIfNew(file, private)
	if private && closeToOthers(file) != nil {
		entry = entry.Anonymous()
	}
	err = appendAndCount(file, entry)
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

// appendAndCount adds the entry to the log, and an outcome to the summary too. It goes on without the lock after
// lockTimeout, which loses nothing: each line is a single write, and readers count what the summary lacks.
func appendAndCount(log *os.File, entry Entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(log.Name(), flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLockContext(ctx, time.Millisecond)
	defer lock.Close()

	_, err := linelog.Append(log, entry.printable().shortened(maxLine).Line())
	if err == nil {
		err = log.Sync() // After a power cut, the summary must still find its last outcomes in the log.
	}
	if err == nil && entry.Result != Started {
		_ = saveSummary(filepath.Dir(log.Name())) // The entry is logged, and the next writer counts it.
	}
	return err
}
