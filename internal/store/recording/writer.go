package recording

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/filelock"
	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

// syncDelay is the most recording time that a crash of the host can lose. It is short, because the last seconds
// before a crash matter most.
const syncDelay = time.Second

// fewHolders is a number of holders that every reader accepts in one snapshot.
const fewHolders = 4096

// A Compressor writes gzip members that have no name and no time, as a gzip.Writer does.
type Compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Writer appends to a recording. It is safe for concurrent use.
type Writer struct {
	// FoundDamage says that the file started or ended with something other than a whole snapshot.
	FoundDamage bool

	path      string
	mu        sync.Mutex
	file      *os.File
	zip       Compressor // nil unless compressed
	text      bytes.Buffer
	member    bytes.Buffer
	shortened int
	unsynced  bool                 // something has been written since the last sync began
	syncing   bool                 // a sync is scheduled, or under way
	syncErr   error                // the first failure of a sync, which the kernel reports only once
	syncFile  func(*os.File) error // the system call, which tests replace
	given     bool                 // the file came from AppendTo, so it has no path to follow and keeps its mode
}

// Append opens a recording to be added to, or starts one, compressed if its name ends in .gz. It leaves a file of
// any other kind as it is. Its errors are of type *userfile.Error.
//
// The writer follows the path: if the file is renamed or removed, as by log rotation, the next snapshot goes to a new one.
func Append(path string) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, userfile.Errorf(path, 0, "it belongs to another user, who could read it; give --record another name")
	}
	file, err := openRegular(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, file: file, syncFile: (*os.File).Sync}
	if err := w.prepare(); err != nil {
		file.Close()
		return nil, userfile.Errorf(path, 0, "%w; it was left as it is, so give --record another name", err)
	}
	return w, nil
}

// AppendTo is Append for a file that the caller has opened for reading and writing. The file keeps its mode, and the
// writer stays with it whatever happens to its path. If AppendTo succeeds, the writer's Close closes the file.
// A compressed recording is written with zip, unless that is nil.
//
// AppendTo is for the snapshots of a Sampler, which a reader can refuse only for their number of holders. So its writer
// does not spend time on decoding a snapshot that has few.
func AppendTo(file *os.File, zip Compressor) (*Writer, error) {
	w := &Writer{file: file, given: true, syncFile: (*os.File).Sync}
	err := w.prepare()
	if w.zip != nil && zip != nil {
		w.zip = zip
	}
	return w, err
}

// prepare locks the file, makes it private, and makes it end where a snapshot can start.
func (w *Writer) prepare() error {
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	err = filelock.Set(w.file, unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another gc-monitor is recording to it")
	}
	f, err := inspect(w.file)
	if err != nil && !errors.Is(err, errEmpty) {
		return err
	}
	if info.Mode()&0o077 != 0 && !w.given {
		if err := w.file.Chmod(0o600); err != nil {
			return err
		}
	}
	if f.size == 0 {
		f.compressed = strings.HasSuffix(strings.ToLower(w.file.Name()), ".gz")
	}
	w.FoundDamage = f.hasDamagedEnd()
	if f.compressed {
		w.zip = gzip.NewWriter(nil)
		if err := w.finishTornMember(f); err != nil {
			return err
		}
	}
	// From here on the kernel chooses the offset, so a write that meets logrotate's copytruncate leaves no hole.
	_, err = unix.FcntlInt(w.file.Fd(), unix.F_SETFL, unix.O_APPEND)
	return err
}

// followPath opens the path again if it no longer leads to the open file. If the path cannot be examined, the open
// file stays in use.
func (w *Writer) followPath() error {
	if w.given {
		return nil
	}
	opened, openedErr := w.file.Stat() // this fails on NFS if another host has removed the file
	if errors.Is(openedErr, os.ErrClosed) {
		return openedErr
	}
	named, err := os.Stat(w.path)
	moved := errors.Is(err, os.ErrNotExist) || err == nil && (openedErr != nil || !os.SameFile(opened, named))
	if !moved {
		return nil
	}
	next, err := Append(w.path)
	if err != nil {
		return err
	}
	w.syncErr = cmp.Or(w.syncErr, w.file.Sync(), w.file.Close()) // the new file is still worth writing
	w.file = next.file
	w.zip = next.zip
	return nil
}

func (f *File) hasDamagedEnd() bool {
	head := f.From(0)
	head.Next()
	tail := f.From(f.Last.End)
	tail.Next()
	return head.Damaged() > 0 || tail.Damaged() > 0
}

// finishTornMember turns what a crash left after the last snapshot into a whole member with the same text. Our own
// reader does not need that, but zcat would stop there and miss every later line. Any other damage stays as it is.
func (w *Writer) finishTornMember(f *File) error {
	length := f.size - f.Last.End
	if length == 0 || length > telemetry.MaxDocument {
		return nil
	}
	text, torn := tornText(f.peek(f.Last.End, length))
	if !torn {
		return nil
	}
	w.member.Reset()
	zip := gzip.NewWriter(&w.member)
	_, err := zip.Write(text)
	for err == nil && int64(w.member.Len()) < length {
		err = zip.Flush() // this adds an empty block, so that the member covers all of the remains
	}
	if err := errors.Join(err, zip.Close()); err != nil {
		return err
	}
	_, err = w.file.WriteAt(w.member.Bytes(), f.Last.End)
	return err
}

// tornText returns the line in the bytes that a crash left: the start of one member, zeros, or both in that order.
// For any other bytes, torn is false.
func tornText(remains []byte) (text []byte, torn bool) {
	written := bytes.TrimRight(remains, "\x00")
	if len(written) == 0 {
		return nil, true
	}
	if !eitherIsPrefix(written, memberStart) || bytes.Contains(written[1:], memberStart) {
		return nil, false
	}
	text, err := newMemberReader(bytes.NewReader(written), 0, int64(len(written))).member()
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, false
	}
	if len(text) == 0 {
		const longestTables = 256 // a longer member that gives no text is damaged, and not torn
		return nil, len(written) <= longestTables
	}
	// A member ends in zeros of its own, so a whole one with a wrong checksum looks torn without them.
	const ownZeros = 3
	padded := remains[:min(len(remains), len(written)+ownZeros)]
	_, err = newMemberReader(bytes.NewReader(padded), 0, int64(len(padded))).member()
	if errors.Is(err, gzip.ErrChecksum) || !isTornLine(text) && !json.Valid(text) {
		return nil, false
	}
	return append(bytes.TrimSuffix(text, []byte("\n")), '\n'), true
}

// Write adds a snapshot, whole or not at all. If a reader would refuse it as too large, it is written with fewer
// holders. If a reader would refuse it for another reason, Write returns an error.
func (w *Writer) Write(s *telemetry.Snapshot) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	shortened, err := w.encode(s)
	if err == nil {
		err = w.appendText()
	}
	if err != nil {
		return fmt.Errorf("cannot record: %w", err)
	}
	if shortened {
		w.shortened++
	}
	w.unsynced = true
	w.scheduleSync()
	return nil
}

func (w *Writer) scheduleSync() {
	if w.unsynced && !w.syncing {
		w.syncing = true
		time.AfterFunc(syncDelay, w.sync)
	}
}

// Shortened returns how many snapshots were written without some of their holders.
func (w *Writer) Shortened() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.shortened
}

// encode puts a line that the reader accepts in w.text.
func (w *Writer) encode(s *telemetry.Snapshot) (shortened bool, err error) {
	most := longestHolderList(s)
	for written := s; ; written = limitHolders(s, most) {
		w.text.Reset()
		if err := json.NewEncoder(&w.text).Encode(written); err != nil {
			return false, err
		}
		if w.given && most*len(s.Devices) <= fewHolders {
			return written != s, nil
		}
		_, err := telemetry.Decode(w.text.Bytes())
		if err == nil {
			return written != s, nil
		}
		if most <= 1 {
			return false, fmt.Errorf("a replay would refuse the snapshot of %s (%w)", s.Time.Format(time.RFC3339), err)
		}
		most = most * 3 / 4
	}
}

// longestHolderList returns the length of the snapshot's longest list of holders.
func longestHolderList(s *telemetry.Snapshot) int {
	most := 0
	for i := range s.Devices {
		most = max(most, len(s.Devices[i].Holders))
	}
	for _, reset := range s.Resets.Recent {
		most = max(most, len(reset.Killed))
	}
	return most
}

// limitHolders returns a copy of the snapshot in which no list of holders is longer than most.
func limitHolders(s *telemetry.Snapshot, most int) *telemetry.Snapshot {
	short := *s
	short.Devices = slices.Clone(s.Devices)
	for i := range short.Devices {
		d := &short.Devices[i]
		if len(d.Holders) > most {
			d.Reason = fmt.Sprintf("only %d of its %d holders were recorded", most, len(d.Holders))
			d.Holders = d.Holders[:most]
		}
	}
	short.Resets.Recent = slices.Clone(s.Resets.Recent)
	for i := range short.Resets.Recent {
		reset := &short.Resets.Recent[i]
		reset.Killed = reset.Killed[:min(len(reset.Killed), most)]
	}
	return &short
}

// appendText adds w.text to the file. If that fails, as on a full disk, it removes the part that was written.
func (w *Writer) appendText() error {
	if err := w.followPath(); err != nil {
		return err
	}
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	if w.zip == nil {
		_, err = linelog.Append(w.file, w.text.Bytes())
	} else {
		err = w.appendMember()
	}
	if err != nil {
		_ = w.file.Truncate(info.Size()) // if this fails too, readers skip the piece
	}
	return err
}

func (w *Writer) appendMember() error {
	w.member.Reset()
	w.zip.Reset(&w.member)
	_, err := w.zip.Write(w.text.Bytes())
	if err := errors.Join(err, w.zip.Close()); err != nil {
		return err
	}
	_, err = w.file.Write(w.member.Bytes())
	return err
}

// sync runs in its own goroutine, so that a slow disk does not delay snapshots.
func (w *Writer) sync() {
	w.mu.Lock()
	file := w.file
	w.unsynced = false
	w.mu.Unlock()
	err := w.syncFile(file)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !errors.Is(err, os.ErrClosed) { // whoever closed the file has synced it
		w.syncErr = cmp.Or(w.syncErr, err)
	}
	w.syncing = false
	w.scheduleSync()
}

// Close syncs the recording to disk, and closes it. It also reports an earlier sync that failed.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.syncErr, w.file.Sync(), w.file.Close())
}
