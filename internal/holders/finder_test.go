package holders

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func pidsOf(found Found) string {
	pids := map[string][]int{}
	for node, holders := range found.ByNode {
		for _, holder := range holders {
			pids[node] = append(pids[node], holder.PID)
		}
	}
	return fmt.Sprint(pids)
}

func symlink(t *testing.T, target, at string) {
	t.Helper()
	if err := os.RemoveAll(at); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, at); err != nil {
		t.Fatal(err)
	}
}

func TestFindDescribesTheHolder(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1, Processes: 450})
	host.IPUs[0].Hold(hosttree.Process{PID: 42, Command: "a) (\x1b[2J\xff", Cgroup: "/slurmstepd.scope/job_7/step_0"})
	found := NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})
	if pidsOf(found) != "map[/dev/ipu0:[42]]" || found.Blind != "" {
		t.Fatalf("found %s, blind %q", pidsOf(found), found.Blind)
	}
	h := found.ByNode["/dev/ipu0"][0]
	if h.Command != "a) (?[2J?" || h.User != "ml" || h.SlurmJob != "7" || !h.Started.Equal(time.Unix(hosttree.StartTime, 0)) ||
		*h.CPUSeconds != 50 || *h.MemoryBytes != uint64(1024*os.Getpagesize()) {
		t.Errorf("the holder is %+v", h)
	}
}

func TestWhatCountsAsHolding(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4})
	host.Put("home/dev/ipu1", "an ordinary file")
	for _, p := range []hosttree.Process{
		{PID: 10, Files: []string{"/dev/ipu0_mem"}},
		{PID: 11, Mapped: []string{"/dev/shm/x", "/dev/ipu2"}},
		{PID: 12, Files: []string{"/dev/ipu3 (deleted)"}},
		{PID: 20, Files: []string{"/dev/ipu-psys0", "/dev/ipu", "/dev/ipux1", "/data/ipu1", host.Root + "/home/dev/ipu1"}},
		{PID: 21, Command: "gc-inventory", Files: []string{"/dev/ipu1"}},
	} {
		host.Start(p)
	}
	const want = "map[/dev/ipu0:[10] /dev/ipu1:[21] /dev/ipu2:[11] /dev/ipu3:[12]]"
	if got := pidsOf(NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The nodes here are links to character devices that every host has. Nothing opens them.
func TestDeviceNumbersBeatNames(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
	symlink(t, "/dev/zero", host.Root+"/dev/ipu1")
	host.Put("container/dev/ipu0", "")
	symlink(t, "/dev/zero", host.Root+"/container/dev/ipu0")
	symlink(t, "/dev/zero", host.Root+"/container/accelerator")
	symlink(t, "/dev/random", host.Root+"/container/dev/ipu1")
	host.Start(hosttree.Process{PID: 10, Files: []string{host.Root + "/container/dev/ipu0"}})
	host.Start(hosttree.Process{PID: 11, Files: []string{host.Root + "/container/accelerator"}})
	host.Start(hosttree.Process{PID: 12, Files: []string{host.Root + "/container/dev/ipu1"}})
	if got := pidsOf(NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})); got != "map[/dev/ipu1:[10 11]]" {
		t.Errorf("got %s", got)
	}
}

func TestAHolderWithBrokenFilesStillHolds(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	for _, file := range []string{"stat", "statm", "status", "cgroup"} {
		for _, content := range []string{"", "42", ")(", "42 (x) S", "42 (x)" + strings.Repeat(" -9", 60), "\nUid:"} {
			host.IPUs[0].Hold(hosttree.Process{PID: 42})
			host.Put("proc/42/"+file, content)
			if got := pidsOf(NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})); got != "map[/dev/ipu0:[42]]" {
				t.Errorf("with %q in %s: %s", content, file, got)
			}
		}
	}
}

func TestProcessesThatEndDuringTheSearch(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 2})
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	var churn sync.WaitGroup
	churn.Go(func() {
		for range 200 {
			host.IPUs[1].Hold(hosttree.Process{PID: 50})
			host.End(50)
		}
	})
	finder := NewFinder(host.Root)
	for range 500 {
		if found := finder.Find(t.Context(), driver.Afresh, SDK{}); len(found.ByNode["/dev/ipu1"]) != 1 || found.Blind != "" {
			t.Errorf("found %s, blind %q", pidsOf(found), found.Blind)
			break
		}
	}
	churn.Wait()
}

func TestHidepidIsNotMistakenForIdle(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Processes: 1})
	symlink(t, "200000", host.Root+"/proc/self")
	if found := NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{}); !strings.Contains(found.Blind, "hidepid") {
		t.Errorf("with no pid 1 in sight, blind is %q", found.Blind)
	}
}

// A container with the host's pids may have been given only some of the nodes.
func TestANodeThatIsNotPassedIn(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	symlink(t, "/dev/zero", host.Root+"/dev/ipu0")
	host.Put("outside/dev/ipu1", "")
	symlink(t, "/dev/random", host.Root+"/outside/dev/ipu1")
	host.Start(hosttree.Process{PID: 10, Files: []string{host.Root + "/outside/dev/ipu1"}})
	found := NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})
	if pidsOf(found) != "map[/dev/ipu1:[10]]" || found.WhyIncomplete("/dev/ipu0") != "" || found.WhyIncomplete("/dev/ipu2") == "" {
		t.Errorf("found %s, and of a missing node the doubt %q", pidsOf(found), found.WhyIncomplete("/dev/ipu2"))
	}
}

func TestAnEmptyProcIsNotMistakenForIdle(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(root+"/proc", 0o755); err != nil {
		t.Fatal(err)
	}
	if found := NewFinder(root).Find(t.Context(), driver.Afresh, SDK{}); !strings.Contains(found.Blind, "nothing is mounted") {
		t.Errorf("blind is %q", found.Blind)
	}
}

func TestAHolderWhoseFirstThreadHasEnded(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	host.Start(hosttree.Process{PID: 42})
	host.Put("proc/42/stat", "42 (job) Z 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 3 0 100 0 0")
	host.Put("proc/42/task/43/maps", "") // this one has ended too
	host.Put("proc/42/task/44/fd/3", "")
	symlink(t, "/dev/ipu0", host.Root+"/proc/42/task/44/fd/3")
	found := NewFinder(host.Root).Find(t.Context(), driver.Afresh, SDK{})
	if pidsOf(found) != "map[/dev/ipu0:[42]]" || found.ByNode["/dev/ipu0"][0].Command != "job" {
		t.Errorf("found %+v", found)
	}
}

func TestThreadsWithTheirOwnFiles(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4})
	host.Start(hosttree.Process{PID: 10, Files: []string{"/dev/null"}, ThreadFiles: []string{"/dev/ipu0"}})
	host.Start(hosttree.Process{
		PID: 20, Files: []string{"/dev/ipu1"}, ThreadFiles: []string{"/dev/ipu2"}, Mapped: []string{"/dev/ipu3"},
	})
	finder := NewFinder(host.Root)
	defer finder.Close()
	for _, step := range []struct {
		search driver.Search
		sdk    SDK
		want   string
	}{
		{driver.Afresh, SDK{}, "map[/dev/ipu1:[20]]"},
		{driver.Afresh, SDK{Named: map[string]NamedProcess{"/dev/ipu0": {PID: 10}}}, "map[/dev/ipu0:[10] /dev/ipu1:[20]]"},
		{driver.Thorough, SDK{}, "map[/dev/ipu0:[10] /dev/ipu1:[20] /dev/ipu2:[20] /dev/ipu3:[20]]"},
		// A reset that waits for these holders to end does not lose sight of their threads.
		{driver.Changes, SDK{}, "map[/dev/ipu0:[10] /dev/ipu1:[20] /dev/ipu2:[20]]"},
	} {
		got := pidsOf(finder.Find(t.Context(), step.search, step.sdk))
		if got != step.want {
			t.Errorf("search %d found %s, want %s", step.search, got, step.want)
		}
	}
}
