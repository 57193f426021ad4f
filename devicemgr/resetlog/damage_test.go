package resetlog

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
)

func TestDamageAnywhereCostsNoOtherEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	var whole []byte
	for n := range 3 {
		whole = append(whole, numbered(n, card, OK).Line()...)
	}
	length := len(whole) / 3
	dir := t.TempDir()
	for at := range whole {
		content := bytes.Clone(whole)
		content[at] ^= byte(1 + random.IntN(255))
		check(t, os.WriteFile(filepath.Join(dir, FileName), content, 0o644))
		entries, _, err := History(dir)
		check(t, err)
		recent := Follow(dir).Summary().Recent
		for n := range 3 {
			touched := at/length == n && whole[at] != '\n'
			isIt := func(e Entry) bool { return e.Run == fmt.Sprint(n) }
			if !touched && (!slices.ContainsFunc(entries, isIt) || !slices.ContainsFunc(recent, isIt)) {
				t.Fatalf("entry %d is lost in %q", n, content)
			}
		}
	}
}

func TestADamagedSummaryLosesNoTotals(t *testing.T) {
	dir := t.TempDir()
	check(t, Append(dir, numbered(0, card, OK)))
	check(t, os.Remove(filepath.Join(dir, FileName)))
	check(t, Append(dir, numbered(1, card, OK)))
	path := filepath.Join(dir, summaryName)
	whole, err := os.ReadFile(path)
	check(t, err)
	for at := range whole {
		content := bytes.Clone(whole)
		content[at] ^= 2
		check(t, os.WriteFile(path, content, 0o644))
		if summary := Follow(dir).Summary(); summary.Count(card, OK) != 2 {
			t.Fatalf("with %q, totals %v", content, summary.Totals)
		}
	}
	check(t, os.Remove(path))
	check(t, os.Remove(filepath.Join(dir, spareName)))
	if summary := Follow(dir).Summary(); summary.Count(card, OK) != 1 {
		t.Errorf("without the summary, totals %v", summary.Totals)
	}
}

func TestRotatedLogsStandInForALostSummary(t *testing.T) {
	dir := t.TempDir()
	check(t, Append(dir, numbered(0, card, OK)))
	rotate(t, dir, true)
	check(t, Append(dir, numbered(1, card, OK)))
	check(t, os.Truncate(filepath.Join(dir, summaryName), 0))
	check(t, os.Truncate(filepath.Join(dir, spareName), 0))
	if summary := Follow(dir).Summary(); summary.Count(card, OK) != 2 {
		t.Errorf("totals %v", summary.Totals)
	}
}

func TestASummaryOfTheFirstRelease(t *testing.T) {
	dir := t.TempDir()
	old := numbered(5, card, OK).Line()
	saved := fmt.Sprintf(`{"version":1,"offset":9000,"checksum":1,"newest":"2127-01-01T00:00:00Z",`+
		`"totals":[{"address":"%s","result":"ok","count":40}],"recent":[%s]}`, card, old)
	check(t, os.WriteFile(filepath.Join(dir, summaryName), []byte(saved), 0o644))
	appendRaw(t, dir, slices.Concat(numbered(4, card, OK).Line(), old, numbered(1, card, OK).Line()))
	if summary := Follow(dir).Summary(); summary.Count(card, OK) != 41 {
		t.Errorf("totals %v", summary.Totals)
	}
}

// rotate does what logrotate does.
func rotate(t *testing.T, dir string, compress bool) {
	t.Helper()
	path := filepath.Join(dir, FileName)
	for n := len(rotatedLogs(dir)); n > 0; n-- {
		for _, suffix := range []string{"", ".gz"} {
			_ = os.Rename(fmt.Sprint(path, ".", n, suffix), fmt.Sprint(path, ".", n+1, suffix))
		}
	}
	if !compress {
		check(t, os.Rename(path, path+".1"))
		return
	}
	content, err := os.ReadFile(path)
	check(t, err)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, err = zip.Write(content)
	check(t, err)
	check(t, zip.Close())
	check(t, os.WriteFile(path+".1.gz", zipped.Bytes(), 0o644))
	check(t, os.Truncate(path, 0))
}

// The clock jumps about, and the log is rotated before anybody has read its last entries.
func TestTotalsNeedNeitherAClockNorAnUpToDateSummary(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	dir := t.TempDir()
	watcher := Follow(dir)
	watcher.Summary()
	for n := range 150 {
		entry := numbered(n, card, Refused)
		entry.Time = entry.Time.AddDate(random.IntN(100)-50, 0, 0)
		appendRaw(t, dir, entry.Line()) // Its writer is killed before it saves the summary.
		switch random.IntN(12) {
		case 0, 1:
			rotate(t, dir, random.IntN(2) == 0)
		case 2:
			check(t, saveSummary(dir))
		}
		if random.IntN(3) > 0 {
			continue
		}
		for name, follower := range map[string]*Follower{"watching": watcher, "new": Follow(dir)} {
			summary := follower.Summary()
			if summary.Count(card, Refused) != n+1 || summary.Recent[len(summary.Recent)-1].Run != entry.Run {
				t.Fatalf("after entry %d, a %s follower has %v", n, name, summary.Totals)
			}
		}
	}
}

func TestEveryWrittenEntryCanBeRead(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("<", 100_000)
	entry := numbered(0, card, OK)
	entry.User = long
	entry.Killed = slices.Repeat([]driver.Holder{{PID: 7, User: long, Command: long, Container: long}}, 64)
	check(t, Append(dir, entry))
	entries, damaged, err := History(dir)
	if err != nil || damaged != 0 || len(entries) != 1 || entries[0].Message != "16 of 64 killed holders are listed" {
		t.Fatalf("%d entries, %d damaged, %v", len(entries), damaged, err)
	}
	if recent, _ := json.Marshal(Follow(dir).Summary().Recent[0]); len(recent) > maxRecentLine {
		t.Errorf("it takes %d bytes of a snapshot", len(recent))
	}
	entry.Time = time.Date(12000, 1, 1, 0, 0, 0, 0, time.UTC)
	if Append(dir, entry) == nil {
		t.Error("an entry that cannot be read was taken")
	}
}

func TestTheHistoryHasTheRotatedLogsAndCountsTheirDamage(t *testing.T) {
	dir := t.TempDir()
	for n := range 3 {
		check(t, Append(dir, numbered(n, card, Started)))
		rotate(t, dir, n == 0)
		check(t, Append(dir, numbered(n, card, OK)))
	}
	entries, damaged, err := History(dir)
	check(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Run+" "+string(e.Result))
	}
	if want := []string{"0 ok", "1 ok", "2 ok"}; !slices.Equal(got, want) || damaged != 0 {
		t.Errorf("got %q with %d damaged, want %q", got, damaged, want)
	}

	check(t, os.Truncate(filepath.Join(dir, FileName+".3.gz"), 5))
	if _, damaged, _ := History(dir); damaged != 1 {
		t.Errorf("a cut archive counts as %d damaged lines, want 1", damaged)
	}
}

func TestALogThatWasCopiedAndTrimmedCountsOnce(t *testing.T) {
	dir := t.TempDir()
	check(t, Append(dir, numbered(0, card, OK)))
	uncounted := numbered(1, card, OK).Line()
	appendRaw(t, dir, uncounted)
	rotate(t, dir, false)
	appendRaw(t, dir, uncounted)
	if summary := Follow(dir).Summary(); summary.Count(card, OK) != 2 {
		t.Errorf("totals %v", summary.Totals)
	}
}

func TestRefusalsOutlastALogThatIsRemovedAtOnce(t *testing.T) {
	dir := t.TempDir()
	watcher := Follow(dir)
	watcher.Summary()
	for n := range 3 {
		check(t, Append(dir, numbered(n, card, Refused)))
	}
	check(t, os.Remove(filepath.Join(dir, FileName)))
	check(t, Append(dir, numbered(3, card, Refused)))
	for name, follower := range map[string]*Follower{"watching": watcher, "new": Follow(dir)} {
		if summary := follower.Summary(); summary.Count(card, Refused) != 4 {
			t.Errorf("a %s follower has %v", name, summary.Totals)
		}
	}
}

func TestABurstIsWholeAcrossARotation(t *testing.T) {
	dir := t.TempDir()
	watcher := Follow(dir)
	watcher.Summary()
	for n := range 3 * maxRecent {
		check(t, Append(dir, numbered(n, card, OK)))
		if n == maxRecent {
			rotate(t, dir, true)
		}
	}
	if summary := watcher.Summary(); len(summary.Recent) != 3*maxRecent || summary.Sum() != 3*maxRecent {
		t.Errorf("%d recent entries, and the totals %v", len(summary.Recent), summary.Totals)
	}
}

// The folders are as the releases left them. Each has had two resets of two IPUs, whose log was then removed, one more
// reset of both, a refusal that no summary has, and a rotation.
func TestTheTotalsOfEachRelease(t *testing.T) {
	for _, release := range []string{"0.1.0", "0.2.0"} {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS("testdata/"+release)))
		check(t, os.Chmod(dir, 0o755))
		if summary := Follow(dir).Summary(); summary.Sum() != 7 || summary.Error != "" {
			t.Errorf("%s: the totals are %v %s", release, summary.Totals, summary.Error)
		}
		check(t, MakePrivate(dir))
		if text := readableBy(t, dir, 0o044); strings.Contains(text, "root") || !strings.Contains(text, `"count":3`) {
			t.Errorf("%s: others can read %s", release, text)
		}
		check(t, Append(dir, numbered(0, card, OK)))
		if summary := Follow(dir).Summary(); summary.Sum() != 8 {
			t.Errorf("%s: after one more, the totals are %v", release, summary.Totals)
		}
	}
}
