package resetlog

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/driver"
)

const card = driver.Address("0000:24:00.0")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// numbered returns the nth entry of a made-up log.
func numbered(n int, address driver.Address, result Result) Entry {
	return Entry{Time: time.Unix(1_798_000_000+int64(n), 0), Run: fmt.Sprint(n), Address: address, Result: result, User: "ml"}
}

func appendRaw(t *testing.T, dir string, text []byte) {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(dir, FileName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	check(t, err)
	_, err = file.Write(text)
	check(t, err)
	check(t, file.Close())
}

func TestVersion1(t *testing.T) {
	entries, damaged, err := History("testdata/v1")
	if err != nil || damaged != 0 || len(entries) != 3 {
		t.Fatalf("%d entries, %d damaged, %v", len(entries), damaged, err)
	}
	if e := entries[0]; e.Result != OK || e.Who() != "root (sudo by ops)" || e.Seconds != 4.5 ||
		e.Details() != "killed python3 (pid 4242, user ml, Slurm job 77)" {
		t.Errorf("the first is %+v", e)
	}
	if entries[1].Result != Refused || entries[2].Result != Started {
		t.Errorf("the rest are %+v", entries[1:])
	}
	file, err := os.ReadFile("testdata/v1/" + FileName)
	check(t, err)
	for line := range bytes.Lines(file) {
		if entry, _ := parse(line); !bytes.Equal(entry.Line(), line) {
			t.Errorf("read and written again, %s is %s", line, entry.Line())
		}
	}
}

func TestConcurrentWriters(t *testing.T) {
	const writers, each = 8, 100
	dir := filepath.Join(t.TempDir(), "new")
	var writing sync.WaitGroup
	for w := range writers {
		writing.Go(func() {
			for n := range each {
				if err := Append(dir, numbered(w*each+n, card, Refused)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing.Wait()
	entries, damaged, err := History(dir)
	if err != nil || damaged != 0 || len(entries) != writers*each {
		t.Errorf("%d entries, %d damaged, %v", len(entries), damaged, err)
	}
	if summary := Follow(dir).Summary(); summary.Count(card, Refused) != writers*each || len(summary.Recent) != maxRecent {
		t.Errorf("totals %v, %d recent", summary.Totals, len(summary.Recent))
	}
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	whole := numbered(1, card, OK).Line()
	for name, damage := range map[string][]byte{
		"cut short": whole[:40],
		"zeros":     make([]byte, 4096),
		"too long":  append(bytes.Clone(whole[:len(whole)-3]), bytes.Repeat([]byte("x"), 3*format.MaxLine)...),
		"no entry":  []byte("{}\n"),
		"deep":      bytes.Repeat([]byte("["), 100_000),
	} {
		dir := t.TempDir()
		check(t, Append(dir, numbered(0, card, OK)))
		appendRaw(t, dir, damage)
		follower := Follow(dir)
		follower.Summary()
		check(t, Append(dir, numbered(2, card, OK)))
		entries, damaged, err := History(dir)
		if summary := follower.Summary(); err != nil || len(entries) != 2 || damaged != 1 || summary.Count(card, OK) != 2 {
			t.Errorf("%s: %d entries, %d damaged, totals %v, %v", name, len(entries), damaged, summary.Totals, err)
		}
	}
}

func TestALogSavedByAnEditor(t *testing.T) {
	file, err := os.ReadFile("testdata/v1/" + FileName)
	check(t, err)
	dir := t.TempDir()
	appendRaw(t, dir, []byte("\ufeff"+strings.TrimSpace(strings.ReplaceAll(string(file), "\n", "\r\n\r\n"))))
	if entries, damaged, err := History(dir); err != nil || damaged != 0 || len(entries) != 3 || entries[0].Seconds != 4.5 {
		t.Errorf("%d entries, %d damaged, %v", len(entries), damaged, err)
	}
}

func TestTextStaysText(t *testing.T) {
	dir := t.TempDir()
	entry := numbered(0, card, Failed)
	entry.SudoUser = "\x1b[2J"
	entry.Message = "a\nb"
	entry.Killed = []driver.Holder{{PID: 7, Command: "\x07"}}
	check(t, Append(dir, entry))
	got := Follow(dir).Summary().Recent[0]
	if text := got.Who() + " " + got.Details(); text != "ml (sudo by ?[2J) killed ? (pid 7); a?b" {
		t.Errorf("it reads %q", text)
	}
}

// TestTotalsAreExact mixes appends, half-written lines and rotations of every kind, and compares a follower that
// keeps watching, and one that is newly started, with a plain count.
func TestTotalsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	watcher := Follow(dir)
	want := map[Total]int{}
	for n := range 400 {
		entry := numbered(n, driver.Address(fmt.Sprintf("0000:%02x:00.0", random.IntN(3))), append(Outcomes, Started)[random.IntN(4)])
		line := entry.Line()
		cut := random.IntN(len(line))
		appendRaw(t, dir, line[:cut])
		earlier := watcher.Summary()
		kept := fmt.Sprint(earlier)
		appendRaw(t, dir, line[cut:])
		if entry.Result != Started {
			want[Total{Address: entry.Address, Result: entry.Result}]++
		}

		for name, follower := range map[string]*Follower{"watching": watcher, "new": Follow(dir)} {
			got := map[Total]int{}
			for _, total := range follower.Summary().Totals {
				got[Total{Address: total.Address, Result: total.Result}] = total.Count
			}
			if !maps.Equal(got, want) {
				t.Fatalf("after entry %d, a %s follower has %v, want %v", n, name, got, want)
			}
		}
		if fmt.Sprint(earlier) != kept {
			t.Fatalf("entry %d changed a summary that was handed out", n)
		}
		if random.IntN(10) > 0 {
			continue
		}
		check(t, saveSummary(dir))
		switch content, _ := os.ReadFile(path); random.IntN(4) {
		case 0:
			check(t, os.Rename(path, path+".1"))
		case 1:
			check(t, os.Truncate(path, 0))
		case 2: // its first line is trimmed off
			_, rest, _ := bytes.Cut(content, []byte("\n"))
			check(t, os.WriteFile(path, rest, 0o644))
		}
	}
}

func TestAReaderSkipsWhatIsSummarised(t *testing.T) {
	dir := t.TempDir()
	const entries = 500
	for n := range entries {
		check(t, Append(dir, numbered(n, card, Refused)))
	}
	// If the start of the log were read again, this would show.
	file, err := os.OpenFile(filepath.Join(dir, FileName), os.O_WRONLY, 0)
	check(t, err)
	_, err = file.Write(make([]byte, 32<<10))
	check(t, err)
	check(t, file.Close())
	if summary := Follow(dir).Summary(); summary.Count(card, Refused) != entries {
		t.Errorf("totals %v", summary.Totals)
	}
}

func TestABadSummaryIsIgnored(t *testing.T) {
	for _, content := range []string{"", "{", `{"version":2,"offset":9}`, `{"version":1,"offset":-4}`, `{"version":1,"offset":9999}`} {
		dir := t.TempDir()
		check(t, Append(dir, numbered(0, card, OK)))
		check(t, os.WriteFile(filepath.Join(dir, summaryName), []byte(content), 0o644))
		if summary := Follow(dir).Summary(); summary.Count(card, OK) != 1 {
			t.Errorf("with %q, totals %v", content, summary.Totals)
		}
	}
}

func TestOnlyAnOrdinaryFileIsALog(t *testing.T) {
	target := filepath.Join(t.TempDir(), "other")
	check(t, os.WriteFile(target, nil, 0o644))
	for name, create := range map[string]func(string) error{
		"link": func(path string) error { return os.Symlink(target, path) },
		"pipe": func(path string) error { return syscall.Mkfifo(path, 0o644) },
	} {
		dir := t.TempDir()
		check(t, create(filepath.Join(dir, FileName)))
		if Append(dir, numbered(0, card, OK)) == nil || Follow(dir).Summary().Error == "" {
			t.Errorf("a %s is taken for the log", name)
		}
	}
	if content, _ := os.ReadFile(target); len(content) > 0 {
		t.Error("the link was written through")
	}
}

func TestTheFolderDecidesWhoMayWrite(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o775))
	check(t, Append(dir, numbered(0, card, OK)))
	for _, name := range []string{FileName, summaryName} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode() != 0o664 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}
