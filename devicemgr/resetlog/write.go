package resetlog

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	// turnPatience bounds the wait for other writers, since whoever can read the log can also lock it.
	turnPatience = time.Second
	// summaryLag is how much of the log refusals may leave for every reader to go through.
	summaryLag = 16 << 10
)

// Line returns the entry as the log holds it.
func (e Entry) Line() []byte {
	e.Version, e.Time = Version, e.Time.UTC()
	line, _ := json.Marshal(e) // fails only for a year past 9999
	return append(line, '\n')
}

// Append adds an entry to the log in dir, making both if need be. Any number of processes may append at once.
// Unless the entry is of a refusal that touched nothing, it is on the disk when Append returns.
func Append(dir string, entry Entry) error {
	if _, err := os.Stat(dir); err != nil {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		_ = os.Chmod(dir, 0o755) // root's umask must not hide the log from an exporter
	}
	path := filepath.Join(dir, FileName)
	file, err := open(path, os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	line := entry.Line()
	before, err := appendLine(file, line)
	if before == 0 {
		_ = file.Chmod(fileMode(dir)) // only its owner can
	}
	if err == nil && (entry.Result != Refused || len(entry.Killed) > 0) {
		err = file.Sync()
	}
	if before/summaryLag != (before+int64(len(line)))/summaryLag {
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

	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	var last [1]byte
	if n, _ := file.ReadAt(last[:], info.Size()-1); n == 1 && last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return info.Size(), err
}

// SaveSummary spares later readers the log so far. If it cannot, they are only slower.
func SaveSummary(dir string) {
	f := Follow(dir)
	summary := f.Summary()
	if summary.Error != "" || f.at.Offset == 0 {
		return
	}
	saved := savedSummary{Version: Version, position: f.at, Totals: summary.Totals}
	for _, entry := range summary.Recent {
		saved.Recent = append(saved.Recent, entry.Line())
	}
	if content, err := json.Marshal(saved); err == nil {
		_ = renameio.WriteFile(filepath.Join(dir, summaryName), content, 0,
			renameio.WithStaticPermissions(fileMode(dir)), renameio.WithTempDir(dir))
	}
}

// fileMode lets those read and write a file who may read and write its folder, whatever its maker's umask.
func fileMode(dir string) os.FileMode {
	info, err := os.Stat(dir)
	if err != nil {
		return 0o644
	}
	return info.Mode() & 0o666
}
