package recording

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

var (
	start = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	names = []string{"r.jsonl", "r.jsonl.gz"}
)

func snapshotAt(second int) *telemetry.Snapshot {
	s := &telemetry.Snapshot{Version: 1, Time: start.Add(time.Duration(second) * time.Second), Backend: "sim"}
	s.Devices = []devicemgr.Device{}
	s.NoGroups = strings.Repeat("x", second%7*50) // lines of several lengths
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func record(t *testing.T, path string, seconds ...int) []byte {
	t.Helper()
	w, err := Append(path)
	check(t, err)
	for _, second := range seconds {
		check(t, w.Write(snapshotAt(second)))
	}
	check(t, w.file.Close()) // with no sync, for speed
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	check(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func secondOf(s *telemetry.Snapshot) int { return int(s.Time.Sub(start).Seconds()) }

func secondsIn(r *Reader) (seconds []int) {
	for entry, ok := r.Next(); ok; entry, ok = r.Next() {
		seconds = append(seconds, secondOf(entry.Snapshot))
	}
	return seconds
}

// These were written by the first release, and must always open.
func TestVersion1(t *testing.T) {
	for _, path := range []string{"testdata/version1.jsonl", "testdata/version1.jsonl.gz"} {
		f := open(t, path)
		d := f.Last.Device(0)
		if len(secondsIn(f.From(0))) != 2 || f.First.HostName != "ipu-07" || d.Holders[0].SlurmJob != "48213" ||
			*d.ClockHertz != 1.5e9 || !d.Has(devicemgr.LinkDegraded) || *f.Last.Cards[0].EnergyJoules <= 0 {
			t.Errorf("%s ends with %+v", path, f.Last.Snapshot)
		}
	}
}

func TestCompressedIsWhatZcatExpects(t *testing.T) {
	dir := t.TempDir()
	record(t, filepath.Join(dir, names[1]), 0, 1)
	unzip, err := gzip.NewReader(bytes.NewReader(record(t, filepath.Join(dir, names[1]), 2)))
	check(t, err)
	if text, err := io.ReadAll(unzip); err != nil || !bytes.Equal(text, record(t, filepath.Join(dir, names[0]), 0, 1, 2)) {
		t.Errorf("got %s (%v)", text, err)
	}
}

func TestCutAnywherePlaysUpToTheCutAndGoesOn(t *testing.T) {
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		one := len(record(t, path, 0))
		two := record(t, path, 1)
		for size := range len(two) + 1 {
			if size%11 > 0 && size > 24 && (size-one < -3 || size-one > 24) && size < len(two)-10 {
				continue // the ends of a line are where the cases are
			}
			var want []int
			for second, end := range []int{one, len(two)} {
				if size >= end || size == end-1 && name == names[0] { // a line is whole without its newline
					want = append(want, second)
				}
			}
			check(t, os.WriteFile(path, two[:size], 0o600))
			if f, err := Open(path); want == nil && !errors.Is(err, errEmpty) {
				t.Fatalf("%s cut at %d: %v", name, size, err)
			} else if want != nil {
				check(t, err)
				if got := secondsIn(f.From(0)); !slices.Equal(got, want) || secondOf(f.Last.Snapshot) != len(want)-1 {
					t.Fatalf("%s cut at %d has %v, want %v", name, size, got, want)
				}
				f.Close()
			}
			after := record(t, path, 9)
			r := open(t, path).From(0)
			got := secondsIn(r)
			if name == names[1] && len(got) == len(want)+2 { // only the member's end was cut off, and its text is whole
				want = append(want, len(want))
			}
			if !slices.Equal(got, append(want, 9)) || r.Damaged() > 1 {
				t.Fatalf("%s cut at %d goes on to %v, with %d damaged", name, size, got, r.Damaged())
			}
			if name == names[0] && !bytes.HasPrefix(after, two[:size]) {
				t.Fatalf("%s cut at %d lost its last piece", name, size)
			}
			if name == names[1] && !bytes.HasSuffix(gunzip(t, after), lineOf(t, 9)) {
				t.Fatalf("%s cut at %d does not go on for zcat", name, size)
			}
		}
	}
}

func TestDamageCostsOnlyItsOwnSnapshot(t *testing.T) {
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		one := len(record(t, path, 0))
		content := record(t, path, 1, 2, 3)
		copy(content[one+20:], make([]byte, 40))
		check(t, os.WriteFile(path, append(content, make([]byte, 4096)...), 0o600)) // as a crash leaves it
		record(t, path, 4)
		r := open(t, path).From(0)
		if got := secondsIn(r); !slices.Equal(got, []int{0, 2, 3, 4}) || r.Damaged() == 0 {
			t.Errorf("%s has %v, and %d damaged", name, got, r.Damaged())
		}
	}
}

func TestSavedByAnEditor(t *testing.T) {
	path := filepath.Join(t.TempDir(), names[0])
	content := bytes.ReplaceAll(record(t, path, 0, 1), []byte("\n"), []byte("\r\n\r\n"))
	check(t, os.WriteFile(path, append([]byte("\ufeff\r\n"), content...), 0o600))
	record(t, path, 2)
	if r := open(t, path).From(0); !slices.Equal(secondsIn(r), []int{0, 1, 2}) || r.Damaged() > 0 {
		t.Error("it reads differently")
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	zipped := func(text []byte) string {
		var out bytes.Buffer
		zip := gzip.NewWriter(&out)
		_, err := zip.Write(text)
		check(t, errors.Join(err, zip.Close()))
		return out.String()
	}
	path := filepath.Join(t.TempDir(), "file")
	for content, want := range map[string]string{
		"notes\n": "not a recording", "notes": "not a recording", "{}": "not a recording", "\x00\x00": "not a recording",
		`{"version":1,"time":"2027-01-02T09:00:00Z","address":"a line of the reset log"}` + "\n": "not a recording",
		`{"version":1,"time":"2027-01-02T09:00:00Z","address":"with no newline"}`:                "not a recording",
		"{\n  \"version\": 1\n}\n":                                     "not a recording",
		strings.Repeat("x", 2*telemetry.MaxDocument):                   "not a recording",
		zipped([]byte("notes")):                                        "not a recording",
		zipped([]byte("notes"))[:22]:                                   "not a recording",
		`{"version":1,"time":"a"}` + "\r" + `{"version":1,"time":"b"}`: "not a recording",
		zipped(record(t, path, 0, 1)):                                  "gunzip it first",
		`{"version":2,"backend":"pcie"}` + "\n":                        "upgrade gctools",
	} {
		check(t, errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chmod(path, 0o644)))
		_, openErr := Open(path)
		_, appendErr := Append(path)
		for _, err := range []error{openErr, appendErr} {
			if _, ok := errors.AsType[*userfile.Error](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: got %v, want %s", content, err, want)
			}
		}
		after, _ := os.ReadFile(path)
		if info, _ := os.Stat(path); string(after) != content || info.Mode() != 0o644 {
			t.Errorf("%.40q was changed", content)
		}
	}

	pipe := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	if _, err := Open(pipe); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a pipe: %v", err)
	}
}

func TestOnlyItsOwnerReadsItAndOnlyOneWrites(t *testing.T) {
	fresh := filepath.Join(t.TempDir(), "a")
	touched := filepath.Join(t.TempDir(), "b")
	check(t, os.WriteFile(touched, nil, 0o644))
	for _, path := range []string{fresh, touched} {
		w, err := Append(path)
		check(t, err)
		if info, _ := os.Stat(path); info.Mode() != 0o600 {
			t.Errorf("its mode is %v", info.Mode())
		}
		if _, err := Append(path); err == nil || !strings.Contains(err.Error(), "another gc-monitor") {
			t.Errorf("a second writer: %v", err)
		}
		check(t, w.Close())
	}
	if os.Chown(touched, os.Geteuid()+1, -1) == nil { // as only root can
		if _, err := Append(touched); err == nil || !strings.Contains(err.Error(), "another user") {
			t.Errorf("another user's file: %v", err)
		}
	}
}

func TestFindAndBefore(t *testing.T) {
	seconds := []int{0, 1, 2, 5, 6, 7, 8, 20, 21, 22, 23, 24, 25, 26, 30}
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		record(t, path, seconds...)
		f := open(t, path)
		for second := -1; second <= 31; second++ {
			offset, found := f.Find(snapshotAt(0).Time.Add(time.Duration(second) * time.Second))
			if !found {
				offset = f.Last.End
			}
			i, _ := slices.BinarySearch(seconds, second)
			if got := secondsIn(f.From(offset)); !slices.Equal(got, seconds[i:]) {
				t.Errorf("%s from %d: %v", name, second, got)
			}
			var got []int
			next, err := f.Before(offset, 1, func(e Entry) { got = append(got, secondOf(e.Snapshot)) })
			if err != nil || len(got) > 5 || len(got) < min(i, 1) || !slices.Equal(got, seconds[i-len(got):i]) ||
				(next.Snapshot == nil) != (i == len(seconds)) ||
				next.Snapshot != nil && secondOf(next.Snapshot) != seconds[i] {
				t.Errorf("%s before %d: %v, then %v (%v)", name, second, got, next, err)
			}
		}
	}
}

func TestEventsAreFoundHostByHost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), names[0])
	w, err := Append(path)
	check(t, err)
	hosts := []*telemetry.Snapshot{snapshotAt(0), snapshotAt(0)}
	for second := range 1000 {
		s := hosts[second%2]
		s.HostName = fmt.Sprint("host-", second%2)
		s.Time = snapshotAt(second).Time
		if len(s.Devices) < 3 && (len(s.Devices) == 0 || random.IntN(20) == 0) {
			d := devicemgr.Device{ID: len(s.Devices), Health: devicemgr.OK}
			d.Address = driver.Address(fmt.Sprint(d.ID))
			d.Use = driver.Idle
			s.Devices = append(s.Devices, d)
		}
		d := &s.Devices[random.IntN(len(s.Devices))]
		d.DieCelsius = new(random.Float64())
		findings := []devicemgr.Finding{{Code: devicemgr.Hot}, {Code: devicemgr.Lost}, {Code: devicemgr.Hot}}
		findings = findings[random.IntN(2):][:random.IntN(3)]
		switch random.IntN(16) {
		case 0:
			uses := []driver.Use{driver.Idle, driver.Unknown, driver.Busy}
			d.Usage = driver.Usage{Use: uses[random.IntN(3)], Reason: fmt.Sprint(random.IntN(2))}
		case 1, 2:
			holders := []driver.Holder{{PID: random.IntN(2)}, {PID: 2 + random.IntN(2)}}
			d.Usage = driver.Usage{Use: driver.Busy, Holders: holders[:1+random.IntN(2)]}
		case 3, 4:
			d.Findings = findings
		case 5:
			s.Findings = findings
		case 6:
			s.Resets.Recent = []resetlog.Entry{{Run: fmt.Sprint(second), Address: d.Address}}
		}
		check(t, w.Write(s))
	}
	check(t, w.Close())

	f := open(t, path)
	var got, want []telemetry.Event
	for step := range f.Stream(0).All() {
		got = append(got, step.Events()...)
	}
	last := map[string]*telemetry.Snapshot{}
	r := f.From(0)
	for entry, ok := r.Next(); ok; entry, ok = r.Next() {
		if before := last[entry.HostName]; before != nil {
			want = append(want, telemetry.Events(before, entry.Snapshot, telemetry.BusPeriod)...)
		}
		last[entry.HostName] = entry.Snapshot
	}
	if len(want) < 300 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d events, want %d", len(got), len(want))
	}
}

func TestAGivenFileKeepsItsModeAndItsWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "given.gz")
	file, err := os.Create(path)
	check(t, err)
	check(t, file.Chmod(0o644))
	w, err := AppendTo(file, nil)
	check(t, err)
	check(t, os.Rename(path, path+".1"))
	check(t, w.Write(snapshotAt(0)))
	check(t, w.Close())
	info, err := os.Stat(path + ".1")
	check(t, err)
	if info.Mode() != 0o644 || info.Size() == 0 {
		t.Errorf("the file has mode %v and %d bytes", info.Mode(), info.Size())
	}
}

func TestStreamGivesWhatReaderGives(t *testing.T) {
	defer func(size int64) { partSize = size }(partSize)
	partSize = 4000
	random := rand.New(rand.NewPCG(3, 4))
	seconds := steppedClock(random)
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		content := record(t, path, seconds...)
		for range 10 {
			content[random.IntN(len(content))] = '"'
		}
		check(t, os.WriteFile(path, content, 0o600))
		f := open(t, path)
		var got []int
		stream := f.Stream(0)
		for entry := range stream.All() {
			got = append(got, secondOf(entry.Snapshot))
		}
		r := f.From(0)
		want := secondsIn(r)
		if !slices.Equal(got, want) || stream.Damaged() != r.Damaged() || r.Damaged() == 0 {
			t.Errorf("%s: got %v and %d damaged, want %v and %d", name, got, stream.Damaged(), want, r.Damaged())
		}
	}
}

func TestUntil(t *testing.T) {
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		record(t, path, 10, 20, 30, 12, 22, 32)
		f := open(t, path)
		for _, test := range []struct {
			from, to int
			want     []int
		}{{10, 11, []int{10}}, {10, 20, []int{10, 20}}, {12, 25, []int{12, 22}}, {22, 99, []int{22, 32}}, {5, 9, nil}} {
			offset, _ := f.Find(snapshotAt(test.from).Time)
			cut, ok := f.Until(offset, snapshotAt(test.to).Time)
			if got := secondsIn(cut.From(offset)); !slices.Equal(got, test.want) || ok != (test.want != nil) {
				t.Errorf("%s: %+v gives %v, %v", name, test, got, ok)
			}
		}
	}
}

func TestGaps(t *testing.T) {
	for _, test := range []struct {
		interval      time.Duration
		seconds, ends []int
	}{
		{0, []int{0, 1, 2, 60, 120, 121, 124}, []int{60, 120}},
		{0, []int{0, 30, 31, 32}, []int{30}},
		{0, []int{0, 60, 121, 180, 300}, []int{300}},
		{5 * time.Second, []int{0, 60, 65, 66, 71, 30, 35, 45}, []int{60, 45}},
	} {
		path := filepath.Join(t.TempDir(), names[0])
		record(t, path, test.seconds...)
		f := open(t, path)
		f.Interval = test.interval
		var ends []int
		for step := range f.Stream(0).All() {
			if step.Gap != nil {
				ends = append(ends, int(step.Gap.To.Sub(snapshotAt(0).Time).Seconds()))
			}
		}
		if !slices.Equal(ends, test.ends) {
			t.Errorf("%+v: gaps end at %v", test, ends)
		}
	}
}

func TestSeriesIsOneRecording(t *testing.T) {
	dir := t.TempDir()
	paths := []string{filepath.Join(dir, "pruned.gz")}
	var all []int
	for i, first := range []int{0, 1500, 3010} {
		var seconds []int
		for second := first; second < first+1500; second += 50 {
			seconds = append(seconds, second)
		}
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".gz")))
		record(t, paths[i+1], seconds...)
		all = append(all, seconds...)
	}
	f, err := OpenSeries(paths)
	check(t, err)
	defer f.Close()
	if got := secondsIn(f.From(0)); !slices.Equal(got, all) || !f.At(f.Last.Start).Time.Equal(f.Last.Time) {
		t.Errorf("got %v", got)
	}
}
