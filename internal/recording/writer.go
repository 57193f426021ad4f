package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/gctools/telemetry"
	"example.com/gctools/userfile"
)

// syncDelay is the most that a crash of the host costs. Its last seconds are the ones that people will want.
const syncDelay = time.Second

// Writer appends to a recording. It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	file    *os.File
	zip     *gzip.Writer // nil unless compressed
	line    bytes.Buffer
	syncing bool
}

// Append opens a recording to be added to, or starts one, compressed if its name ends in .gz. It leaves a file of
// any other kind as it is. Its errors are of type *userfile.Error.
func Append(path string) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, userfile.Errorf(path, 0, "it belongs to another user, who could read it; give --record another name")
	}
	file, err := openRegular(path, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file}
	if err := w.takeOver(); err != nil {
		file.Close()
		return nil, userfile.Errorf(path, 0, "%w; it was left as it is, so give --record another name", err)
	}
	return w, nil
}

// takeOver makes the file ours alone, and makes it end where a snapshot can start.
func (w *Writer) takeOver() error {
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	if err := syscall.Flock(int(w.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another gc-monitor is recording to it")
	}
	f, err := inspect(w.file)
	if err != nil && !errors.Is(err, errEmpty) {
		return err
	}
	if info.Mode()&0o077 != 0 {
		if err := w.file.Chmod(0o600); err != nil {
			return err
		}
	}
	if f.Last.Snapshot == nil {
		f.compressed = strings.HasSuffix(strings.ToLower(w.file.Name()), ".gz")
	}
	if f.compressed {
		w.zip = gzip.NewWriter(nil)
	}

	end := f.size
	if f.Last.Snapshot == nil || f.isCutOff(f.Last.End) {
		end = f.Last.End
		if err := w.file.Truncate(end); err != nil {
			return err
		}
	}
	if !f.compressed && end > 0 && string(f.peek(end-1, 1)) != "\n" {
		_, err = w.file.WriteString("\n")
		return err
	}
	return nil
}

// Write adds a snapshot, whole or not at all.
func (w *Writer) Write(s *telemetry.Snapshot) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.encode(s); err != nil {
		return err
	}
	if n, err := w.file.Write(w.line.Bytes()); err != nil {
		if end, err := w.file.Seek(0, io.SeekEnd); err == nil {
			_ = w.file.Truncate(end - int64(n)) // if this fails too, readers pass over the piece
		}
		return fmt.Errorf("cannot record: %w", err)
	}
	if !w.syncing {
		w.syncing = true
		time.AfterFunc(syncDelay, w.sync)
	}
	return nil
}

func (w *Writer) encode(s *telemetry.Snapshot) error {
	w.line.Reset()
	if w.zip == nil {
		return json.NewEncoder(&w.line).Encode(s)
	}
	w.zip.Reset(&w.line)
	return errors.Join(json.NewEncoder(w.zip).Encode(s), w.zip.Close())
}

// sync runs by itself, so that a slow disk delays no snapshot.
func (w *Writer) sync() {
	_ = w.file.Sync() // a disk that fails this fails a Write soon, which is reported
	w.mu.Lock()
	defer w.mu.Unlock()
	w.syncing = false
}

// Close puts the recording on the disk, and closes it.
func (w *Writer) Close() error { return errors.Join(w.file.Sync(), w.file.Close()) }
