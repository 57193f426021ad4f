package resetlog

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
)

func killing(command string) Entry {
	return Entry{
		Time: time.Now(), Run: command, Address: "0000:24:00.0", Result: OK, User: "root",
		Killed: []driver.Holder{{PID: 42, Command: command}},
	}
}

// readableBy returns the text of the folder's files that have one of the permissions.
func readableBy(t *testing.T, dir string, permissions fs.FileMode) string {
	paths, err := filepath.Glob(dir + "/*")
	check(t, err)
	var all strings.Builder
	for _, path := range paths {
		info, err := os.Stat(path)
		check(t, err)
		text, err := os.ReadFile(path)
		check(t, err)
		if info.Mode()&permissions != 0 {
			all.Write(text)
		}
	}
	return all.String()
}

func TestAPrivateEntryClosesTheLogAndAllItsCopies(t *testing.T) {
	for folderMode, outsiders := range map[fs.FileMode]fs.FileMode{0o755: 0o044, fs.ModeSetgid | 0o775: 0o004} {
		dir := t.TempDir()
		check(t, os.Chmod(dir, folderMode))
		log := filepath.Join(dir, FileName)
		check(t, Append(dir, killing("first")))
		check(t, os.Rename(log, log+".1"))
		check(t, Append(dir, killing("second")))
		check(t, AppendPrivately(dir, killing("third")))
		check(t, os.Rename(log, log+".0"))
		check(t, saveSummary(dir))
		check(t, AppendPrivately(dir, killing("fourth")))

		if text := readableBy(t, dir, outsiders); strings.Contains(text, "killed") || !strings.Contains(text, `"count":4`) {
			t.Errorf("in a folder of mode %v, others can read %s", folderMode, text)
		}
		insiders := 0o444 &^ outsiders &^ 0o400
		if insiders != 0 && !strings.Contains(readableBy(t, dir, insiders), `"command":"fourth"`) {
			t.Errorf("in a folder of mode %v, its group cannot read the log", folderMode)
		}
		if recent := Follow(dir).Summary().Recent; len(recent) != 4 || len(recent[3].Killed) != 1 {
			t.Errorf("the owner sees %+v", recent)
		}
	}
}

func TestALogThatCannotBeClosedGetsNoNames(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o777))
	check(t, AppendPrivately(dir, killing("job")))
	entries, _, err := History(dir)
	check(t, err)
	if len(entries) != 1 || entries[0].Result != OK || strings.Contains(readableBy(t, dir, 0o444), "killed") {
		t.Errorf("the log has %+v", entries)
	}
}
