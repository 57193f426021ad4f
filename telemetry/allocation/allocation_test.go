package allocation

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
)

// A host has a clock that the test moves.
type host struct {
	t       testing.TB
	root    string
	folder  Folder
	now     time.Time
	private bool
}

func newHost(t testing.TB) *host {
	h := &host{t: t, root: t.TempDir(), now: time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)}
	h.folder = FolderIn(h.stateDir())
	h.boot("first", time.Hour)
	return h
}

func (h *host) stateDir() string { return filepath.Join(h.root, "state") }

func (h *host) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) put(name, content string) {
	path := filepath.Join(h.root, name)
	h.check(os.MkdirAll(filepath.Dir(path), 0o755))
	h.check(os.WriteFile(path, []byte(content), 0o644))
}

// boot says which boot this is, and how long ago it began.
func (h *host) boot(id string, ago time.Duration) {
	h.put("proc/sys/kernel/random/boot_id", id)
	h.put("proc/stat", fmt.Sprintf("cpu 0\nbtime %d\n", h.now.Add(-ago).Unix()))
}

func (h *host) writer(scheduler Scheduler) *Writer {
	return NewWriter(h.stateDir(), scheduler, WriterOptions{
		Root: h.root, Clock: func() time.Time { return h.now }, HidesProcesses: func() bool { return h.private },
	})
}

func (h *host) begin(job string) *Allocation {
	w := h.writer(Slurm)
	a := &Allocation{SlurmJob: job, Devices: []driver.Address{"0000:1a:00.0"}, Began: w.Now()}
	h.check(w.Begin(a))
	return a
}

// expect compares the Slurm jobs of some notes.
func (h *host) expect(want string) func([]Allocation, error) []Allocation {
	return func(notes []Allocation, err error) []Allocation {
		h.t.Helper()
		h.check(err)
		var jobs []string
		for _, note := range notes {
			jobs = append(jobs, note.SlurmJob)
		}
		if got := strings.Join(jobs, " "); got != want {
			h.t.Fatalf("the jobs are %q, want %q", got, want)
		}
		return notes
	}
}

func minutes(a *Allocation) int { return int((a.Ended.Seconds-a.Began.Seconds)/60 + 0.5) }

func TestANoteIsBegunEndedAndForgotten(t *testing.T) {
	h := newHost(t)
	h.expect("")(h.writer(Slurm).Running())
	first := h.begin("7")
	h.expect("7")(h.folder.Running("first"))
	h.expect("")(h.writer(Kubernetes).Running())
	h.check(h.writer(Slurm).End(first))
	if second := h.begin("7"); second.ID == first.ID {
		t.Errorf("both runs of the job are %s", first.ID)
	}
	h.expect("7")(h.folder.Ended("first", nil))
	h.check(h.folder.Forget(first.ID))

	// A writer that has not noticed the end does not bring the note back.
	h.check(h.writer(Slurm).EndUnobserved(first))
	h.expect("")(h.folder.Ended("first", nil))
	h.expect("7")(h.folder.Running("first"))
}

func TestAClockThatIsSetBackChangesNoOrderAndNoDuration(t *testing.T) {
	h := newHost(t)
	first := h.begin("1")
	h.now = h.now.AddDate(-1, 0, 0)
	h.boot("first", 70*time.Minute)
	h.begin("2")
	h.expect("1 2")(h.folder.Running("first"))

	w := h.writer(Slurm)
	h.check(w.Confirm(w.Now()))
	h.check(w.EndUnobserved(first))
	if ended := h.expect("1")(h.folder.Ended("first", nil)); minutes(&ended[0]) != 10 {
		t.Errorf("it lasted %d minutes, want 10", minutes(&ended[0]))
	}
}

func TestARebootEndsNotesWhenTheyWereLastConfirmed(t *testing.T) {
	h := newHost(t)
	h.begin("1")
	h.now = h.now.Add(5 * time.Minute)
	h.check(h.writer(Slurm).Confirm(h.writer(Slurm).Now()))
	h.now = h.now.Add(2 * time.Minute)
	h.begin("2")
	h.now = h.now.Add(time.Hour)
	h.boot("second", time.Minute)
	h.expect("")(h.folder.Running("second"))

	unwritten := h.expect("1 2")(h.folder.Ended("second", nil)) // The exporter may start before the scheduler.
	h.expect("")(h.writer(Kubernetes).Running())                // The host may have changed its scheduler.
	ended := h.expect("1 2")(h.folder.Ended("second", nil))
	if !reflect.DeepEqual(ended, unwritten) {
		t.Errorf("the writer ends them as %+v, and a reader as %+v", ended, unwritten)
	}
	if minutes(&ended[0]) != 5 || minutes(&ended[1]) != 0 || !ended[0].EndUnobserved {
		t.Errorf("they ended as %+v", ended)
	}
}

func TestAWriterThatWasKilledLeavesNothingRunning(t *testing.T) {
	h := newHost(t)
	a := h.begin("1")
	h.check(h.writer(Slurm).End(a))
	h.check(h.folder.Write(a))
	h.expect("")(h.folder.Running("first"))
	h.expect("1")(h.folder.Ended("first", nil))
}

func TestDamageCostsOnlyItsOwnNote(t *testing.T) {
	h := newHost(t)
	h.begin("1")
	h.put("state/allocations/cut.running", `{"id":"cut","slurm_j`)
	h.put("state/allocations/liar.running", `{"id":"../other","boot":"first","slurm_job":"2"}`)
	h.put("elsewhere", `{"id":"link","boot":"first","slurm_job":"3"}`)
	h.check(os.Symlink("../../elsewhere", h.folder.dir+"/link.running"))
	notes, err := h.writer(Slurm).Running()
	h.expect("1")(notes, nil)
	if err == nil || !strings.Contains(err.Error(), "cut.running is damaged") {
		t.Errorf("the error is %v", err)
	}
}

func TestALinkInPlaceOfTheFolderIsRefused(t *testing.T) {
	h := newHost(t)
	h.check(os.Mkdir(h.stateDir(), 0o755))
	h.check(os.Symlink(t.TempDir(), h.folder.dir))
	if h.folder.Write(&Allocation{ID: "a"}) == nil {
		t.Error("a note was written through it")
	}
}

func TestOnlyTheNewestEndedNotesAreKept(t *testing.T) {
	h := newHost(t)
	running := h.begin("1")
	for i := range MaxEnded {
		h.put(fmt.Sprintf("state/allocations/20260101T%06d.ended", i), "")
	}
	last := h.begin("2")
	h.check(h.writer(Slurm).End(last))
	ids, err := h.folder.list(endedSuffix)
	h.check(err)
	if len(ids) != MaxEnded || ids[0] != "20260101T000001" || ids[MaxEnded-1] != last.ID {
		t.Errorf("%d are left, from %s to %s", len(ids), ids[0], ids[len(ids)-1])
	}
	h.expect(running.SlurmJob)(h.folder.Running("first"))
}

func TestOrdinaryUsersCanNeverWriteInTheFolder(t *testing.T) {
	for _, c := range []struct{ state, open, private fs.FileMode }{
		{0o755, 0o755, 0o700},
		{0o775 | fs.ModeSetgid, 0o775, 0o770},
		{0o777 | fs.ModeSticky, 0o755, 0o700},
	} {
		h := newHost(t)
		h.check(os.Mkdir(h.stateDir(), 0o700))
		h.check(os.Chmod(h.stateDir(), c.state))
		h.begin("1")
		for _, want := range []fs.FileMode{c.open, c.private} {
			h.expect("1")(h.writer(Slurm).Running())
			info, err := os.Stat(h.folder.dir)
			h.check(err)
			if info.Mode().Perm() != want {
				t.Errorf("in a state folder of %v, it is %v, want %v", c.state, info.Mode(), want)
			}
			h.private = true
		}
	}
}

func TestAFollowerReadsOnlyAfterAChange(t *testing.T) {
	h := newHost(t)
	reads := 0
	follower := h.folder.Follow(func(*[]Allocation) { reads++ })
	h.expect("")(follower.Running("first"), nil)
	first := h.begin("1")
	h.expect("1")(follower.Running("first"), nil)

	// A change within the same tick of the file system's clock is seen too.
	h.check(h.writer(Slurm).End(first))
	h.begin("2")
	h.check(os.Chtimes(h.folder.dir, time.Time{}, follower.stamp.ModTime()))
	h.expect("2")(follower.Running("first"), nil)

	follower.stamped = follower.stamped.Add(-2 * settleTime)
	reads = 0
	for range 3 {
		h.expect("2")(follower.Running("first"), nil)
	}
	if reads != 1 {
		t.Errorf("it read an unchanged folder %d times", reads)
	}
	h.begin("3")
	h.check(os.Chtimes(h.folder.dir, time.Time{}, follower.stamp.ModTime().Add(time.Second)))
	if got := follower.Running("first"); len(got) != 2 {
		t.Errorf("after a change it has %+v", got)
	}
}

func TestOwns(t *testing.T) {
	own := []driver.Address{"own"}
	job := Allocation{SlurmJob: "7", SlurmAlias: "sABC", UID: "1000", Devices: own}
	pod := Allocation{PodNamespace: "ml", PodName: "train", Devices: own}
	for _, c := range []struct {
		allocation Allocation
		holder     driver.Holder
		held       driver.Address
		want       bool
	}{
		{job, driver.Holder{SlurmJob: "7"}, "own", true},
		{job, driver.Holder{SlurmJob: "sABC"}, "own", true},
		{job, driver.Holder{SlurmJob: "8"}, "own", false},
		{job, driver.Holder{SlurmJob: "7", UID: "1000"}, "other", true},
		{job, driver.Holder{SlurmJob: "7", UID: "1001"}, "other", false},
		{Allocation{SlurmJob: "7"}, driver.Holder{SlurmJob: "7"}, "other", false},
		{Allocation{SlurmJob: "7", Devices: own}, driver.Holder{}, "own", false},
		{pod, driver.Holder{PodNamespace: "ml", PodName: "train"}, "own", true},
		{pod, driver.Holder{PodNamespace: "qa", PodName: "train"}, "own", false},
		{pod, driver.Holder{PodUID: "unnamed"}, "own", true},
		{pod, driver.Holder{PodUID: "unnamed"}, "other", false},
		{pod.Anonymous(), driver.Holder{PodUID: "unnamed"}, "own", false},
	} {
		if got := c.allocation.Owns(&c.holder, c.held); got != c.want {
			t.Errorf("%+v owns %+v on the %s IPU: %v", c.allocation, c.holder, c.held, got)
		}
	}
}

func TestANoteThatCannotBeReadHasNotEnded(t *testing.T) {
	h := newHost(t)
	a := h.begin("1")
	follower := h.folder.Follow(func(*[]Allocation) {})
	h.expect("1")(follower.Running("first"), nil)
	h.put("state/allocations/"+a.ID+runningSuffix, "{")
	h.expect("1")(follower.Running("first"), nil)
	h.check(h.writer(Slurm).End(a))
	h.expect("")(follower.Running("first"), nil)
}

func TestAnOrdinaryUsersNoteInAnOpenFolderIsIgnored(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give a file away")
	}
	h := newHost(t)
	h.begin("1")
	forged := h.begin("2")
	h.check(os.Chown(filepath.Join(h.folder.dir, forged.ID+runningSuffix), 4321, 4321))
	h.check(os.Chmod(h.stateDir(), 0o777))
	notes, err := h.folder.Running("first")
	if len(notes) != 1 || notes[0].SlurmJob != "1" || err == nil {
		t.Errorf("got %+v, %v", notes, err)
	}
}

func BenchmarkRunning(b *testing.B) {
	h := newHost(b)
	for i := range 256 {
		h.begin(fmt.Sprint(i))
	}
	b.Run("changed", func(b *testing.B) {
		for b.Loop() {
			h.folder.Follow(func(*[]Allocation) {}).Running("first")
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		follower := h.folder.Follow(func(*[]Allocation) {})
		follower.Running("first")
		follower.stamped = time.Time{}
		for b.Loop() {
			follower.Running("first")
		}
	})
}
