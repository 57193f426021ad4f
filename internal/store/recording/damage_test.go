package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

func gunzip(t *testing.T, content []byte) []byte {
	t.Helper()
	unzip, err := gzip.NewReader(bytes.NewReader(content))
	check(t, err)
	text, err := io.ReadAll(unzip)
	check(t, err)
	return text
}

func lineOf(t *testing.T, second int) []byte {
	t.Helper()
	line, err := json.Marshal(snapshotAt(second))
	check(t, err)
	return append(line, '\n')
}

// The damage is one byte or a run of zeros. It is put at each byte near the ends of a line, and at some between.
func TestDamageAnywhereCostsNoOtherLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		w, err := Append(path)
		check(t, err)
		for second := range 3 {
			s := snapshotAt(second)
			s.Resets.Recent = []resetlog.Entry{{Version: 1, Time: start, Run: "a"}} // which starts as a line does
			check(t, w.Write(s))
		}
		check(t, w.Close())
		whole, err := os.ReadFile(path)
		check(t, err)
		var lines []Entry
		r := open(t, path).From(0)
		for entry, ok := r.Next(); ok; entry, ok = r.Next() {
			if name == names[0] {
				entry.End-- // a lost newline costs nothing
			}
			lines = append(lines, entry)
		}

		for at := range whole {
			nearAnEnd := slices.ContainsFunc(lines, func(line Entry) bool {
				return int64(at) >= line.Start && int64(at) < line.Start+12 || int64(at) > line.End-10 && int64(at) <= line.End
			})
			if !nearAnEnd && at%7 > 0 {
				continue
			}
			damage := []byte{whole[at] ^ byte(1+random.IntN(255))}
			if at%5 == 0 {
				damage = make([]byte, 1+random.IntN(60))
			}
			content := bytes.Clone(whole)
			copy(content[at:], damage)
			check(t, os.WriteFile(path, content, 0o600))
			after := record(t, path, 9)
			if len(after) <= len(content) || !bytes.HasPrefix(after, content[:lines[2].Start]) {
				t.Fatalf("%s with %q at %d was cut", name, damage, at)
			}

			f, err := Open(path)
			check(t, err)
			r := f.From(0)
			got := secondsIn(r)
			f.Close()
			for second, line := range lines {
				touched := int64(at) < line.End && int64(at+len(damage)) > line.Start
				if !touched && !slices.Contains(got, second) {
					t.Fatalf("%s with %q at %d has %v", name, damage, at, got)
				}
			}
			if secondOf(f.Last.Snapshot) != 9 || len(got) < 4 && r.Damaged() == 0 {
				t.Fatalf("%s with %q at %d has %v, and %d damaged", name, damage, at, got, r.Damaged())
			}
		}
	}
}

func TestLongDamageAtEitherEnd(t *testing.T) {
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		zeros := make([]byte, telemetry.MaxDocument+1000)
		content := slices.Concat(zeros, record(t, path, 0, 1), zeros)
		check(t, os.WriteFile(path, content, 0o600))
		after := record(t, path, 2)
		r := open(t, path).From(0)
		if got := secondsIn(r); !slices.Equal(got, []int{0, 1, 2}) || r.Damaged() != 2 || !bytes.HasPrefix(after, content) {
			t.Errorf("%s has %v, and %d damaged", name, got, r.Damaged())
		}
	}
}

func TestADamagedVersionIsOnlyDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), names[0])
	content := bytes.Replace(record(t, path, 0, 1), []byte(`"version":1`), []byte(`"version":3`), 1)
	check(t, os.WriteFile(path, content, 0o600))
	record(t, path, 2)
	if got := secondsIn(open(t, path).From(0)); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("it has %v", got)
	}
}

func TestEveryWrittenLineCanBeRead(t *testing.T) {
	for _, size := range []struct{ devices, holders, recorded int }{{16, 1100, 1100}, {1, 5000, 3750}} {
		s := snapshotAt(0)
		for id := range size.devices {
			d := devicemgr.Device{ID: id}
			d.Address = driver.Address(fmt.Sprint(id))
			d.Holders = slices.Repeat([]driver.Holder{{PID: 7, Container: strings.Repeat("c", 250)}}, size.holders)
			s.Devices = append(s.Devices, d)
		}
		path := filepath.Join(t.TempDir(), names[0])
		w, err := Append(path)
		check(t, err)
		check(t, w.Write(s))
		check(t, w.Close())
		d := open(t, path).First.Device(0)
		reason := ""
		shortened := 0
		if size.recorded < size.holders {
			reason = fmt.Sprintf("only %d of its %d holders were recorded", size.recorded, size.holders)
			shortened = 1
		}
		if len(d.Holders) != size.recorded || d.Reason != reason || d.Use != driver.Busy || w.Shortened() != shortened ||
			len(s.Devices[0].Holders) != size.holders {
			t.Errorf("%+v is recorded as %s, %q", size, d.Use, d.Reason)
		}
	}
}

func TestWhatCannotBeReadBackIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), names[0])
	w, err := Append(path)
	check(t, err)
	defer w.Close()
	s := snapshotAt(0)
	s.Time = s.Time.AddDate(500, 0, 0)
	if w.Write(s) == nil {
		t.Error("a time that a replay refuses was written")
	}
	check(t, os.Remove(path))
	check(t, os.WriteFile(path, []byte("notes\n"), 0o600))
	if w.Write(snapshotAt(0)) == nil {
		t.Error("a file of another kind was written to")
	}
}

func TestWriterSurvivesRotation(t *testing.T) {
	rotations := map[string]func(path string) error{
		"rename": func(path string) error { return os.Rename(path, path+".1") },
		"create": func(path string) error {
			return errors.Join(os.Rename(path, path+".1"), os.WriteFile(path, nil, 0o600))
		},
		"remove":       os.Remove,
		"copytruncate": func(path string) error { return os.Truncate(path, 0) },
	}
	for how, rotate := range rotations {
		for _, name := range names {
			path := filepath.Join(t.TempDir(), name)
			w, err := Append(path)
			check(t, err)
			check(t, w.Write(snapshotAt(0)))
			check(t, rotate(path))
			check(t, w.Write(snapshotAt(1)))
			check(t, w.Write(snapshotAt(2)))
			check(t, w.Close())
			f := open(t, path)
			r := f.From(0)
			got := secondsIn(r)
			if !slices.Equal(got, []int{1, 2}) || r.Damaged() > 0 || f.compressed != strings.HasSuffix(name, ".gz") {
				t.Errorf("%s, %s: the new file has %v and %d damaged lines", how, name, got, r.Damaged())
			}
		}
	}
}

// steppedClock returns distinct even seconds, in runs that are out of order.
func steppedClock(random *rand.Rand) (seconds []int) {
	for _, run := range random.Perm(6) {
		for i := range 1 + random.IntN(30)*random.IntN(2) {
			seconds = append(seconds, run*40_000+2*i)
		}
	}
	return seconds
}

func TestEveryTimeIsFoundWhateverTheClockDid(t *testing.T) {
	defer func(size int64) { chunkSize = size }(chunkSize)
	chunkSize = 3000
	random := rand.New(rand.NewPCG(7, 7))
	for round := range 4 {
		path := filepath.Join(t.TempDir(), names[round%2])
		seconds := steppedClock(random)
		record(t, path, seconds...)
		f := open(t, path)
		for _, second := range seconds {
			for _, early := range []time.Duration{0, time.Second} {
				offset, found := f.Find(snapshotAt(second).Time.Add(-early))
				if got := secondOf(f.At(offset).Snapshot); !found || got != second {
					t.Fatalf("in %v, %v before %d finds %d", seconds, early, second, got)
				}
			}
		}
	}
}

func TestARepeatedTimeIsFoundWhereItFirstOccurs(t *testing.T) {
	path := filepath.Join(t.TempDir(), names[0])
	record(t, path, 0, 1, 2, 3, 1, 2, 3, 4)
	f := open(t, path)
	offset, _ := f.Find(snapshotAt(2).Time)
	if got := secondsIn(f.From(offset)); !slices.Equal(got, []int{2, 3, 1, 2, 3, 4}) {
		t.Errorf("it goes on with %v", got)
	}
}
