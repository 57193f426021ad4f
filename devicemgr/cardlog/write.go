package cardlog

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
)

const (
	// keyName is a file that only the log's writers can open. They lock it, and it holds the secret behind Entry.Owner.
	keyName = "cards.key"
	maxKey  = 64

	// A writer has the lock for milliseconds. One that only observes gives up sooner than one that was asked to write.
	observerWait = time.Second
	resetWait    = 5 * time.Second
	writerWait   = 30 * time.Second
	lockRetry    = 2 * time.Millisecond
	// retryPause keeps a folder that cannot be written from slowing every look at the host.
	retryPause = 5 * time.Second
)

var errCaptured = errors.New("a capture's record is never changed")

// CheckWritable says why this process could not add to the record. It changes nothing.
func (l *Log) CheckWritable() error {
	if l.options.Captured {
		return errCaptured
	}
	return statedir.CheckWritableFiles(l.dir, FileName, keyName)
}

// write makes a draft under the writers' lock, and stores its entries. The caller holds l.mu.
func (l *Log) write(wait time.Duration, compose func(*draft) error) (*draft, error) {
	err := l.CheckWritable()
	if err != nil {
		return nil, err
	}
	unlock, err := l.lock(wait)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d := l.newDraft()
	if l.reader.err != nil {
		return nil, l.reader.err
	}
	err = compose(d)
	if err == nil && len(d.entries) > 0 {
		err = l.appendEntries(d)
	}
	if err == nil && l.reader.unsaved {
		l.saveSummary(d.now)
	}
	return d, err
}

func (l *Log) lock(wait time.Duration) (unlock func(), err error) {
	err = l.options.MakeDir()
	if err != nil {
		return nil, err
	}
	file, err := l.openToWrite(keyName, statedir.WritersMode(l.dir))
	if err != nil {
		return nil, err
	}
	defer file.Close()

	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	lock := flock.New(file.Name(), flock.SetFlag(os.O_RDONLY|statedir.Wary))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("another process has kept %s locked for %v: %w", file.Name(), wait, err)
	}
	if end, err := file.Seek(0, io.SeekEnd); err == nil && end == 0 {
		_, _ = file.WriteString(rand.Text()) // On a full disk, the entries fail too, and say so.
	}
	return func() { _ = lock.Close() }, nil
}

// openToWrite gives a new file its permissions, which must not depend on the umask.
func (l *Log) openToWrite(name string, mode fs.FileMode) (*os.File, error) {
	file, err := statedir.Open(filepath.Join(l.dir, name), os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		_ = file.Chmod(mode) // This fails only if another user has just made it, who sets the same mode.
	}
	return file, nil
}

// appendEntries writes them all at once, and waits until they are on the disk.
func (l *Log) appendEntries(d *draft) error {
	var text []byte
	var lastStart int
	for i := range d.entries {
		var err error
		lastStart = len(text)
		text, err = linelog.AppendSealed(text, &d.entries[i])
		if err != nil {
			return err
		}
	}
	log, err := l.openToWrite(FileName, statedir.FileMode(l.dir))
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = linelog.Append(log, text)
	if err == nil {
		err = log.Sync()
	}
	if err != nil {
		return err
	}
	info, err := log.Stat()
	if err != nil {
		return err
	}
	r := &l.reader
	r.state = d.state
	r.at = positionOf(log, linelog.Span{Start: info.Size() - int64(len(text)-lastStart), End: info.Size()})
	r.seen = info
	r.unsaved = true
	return nil
}

// saveSummary may fail unnoticed. Readers then have more of the log to read, and find the same.
func (l *Log) saveSummary(now Moment) {
	r := &l.reader
	r.unsaved = false
	recent, leftOut := r.state.without(now.Time.Add(-l.policy.reach() - day))
	if r.leftOut.After(leftOut) {
		leftOut = r.leftOut
	}
	content, err := linelog.AppendSealed(nil, &summary{Version: Version, At: r.at, LeftOut: leftOut, State: recent})
	if err == nil {
		_ = statedir.Replace(l.dir, summaryName, content)
	}
}

// ownerTag stands for a user in the log, which everyone can read. Only writers can tell whose it is.
func (l *Log) ownerTag(user string) string {
	if user == "" {
		return ""
	}
	var key []byte
	if file, err := statedir.Open(filepath.Join(l.dir, keyName), os.O_RDONLY); err == nil {
		key, _ = io.ReadAll(io.LimitReader(file, maxKey)) // It has just been opened and locked.
		file.Close()
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(user))
	return hex.EncodeToString(mac.Sum(nil)[:6])
}
