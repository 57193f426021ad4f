package holders

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

// An old process that attaches and raises no event is found only by a search of all processes, and so shows whether there was one.
func TestWhatBringsOnASearch(t *testing.T) {
	for name, test := range map[string]struct {
		opened   int // nodes, while the SDK runs
		answered bool
		sdk      SDK
		search   bool
	}{
		"nothing":                          {answered: true},
		"the SDK opens every node":         {opened: 3, answered: true},
		"a job opens one meanwhile":        {opened: 1, answered: true, search: true},
		"the SDK opens them, then fails":   {opened: 3, search: true},
		"the SDK names a pid that is away": {opened: 3, answered: true, sdk: SDK{Named: map[string]NamedProcess{"/dev/ipu0": {PID: 7}}}, search: true},
	} {
		t.Run(name, func(t *testing.T) {
			host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
			host.Start(hosttree.Process{PID: 42})
			finder := NewFinder(host.Root)
			defer finder.Close()
			finder.Find(t.Context(), driver.Changes, SDK{})
			// It has rested long enough only for a search after a change.
			finder.schedule.searched = time.Now().Add(-time.Second)
			finder.schedule.cost = time.Second / (2 * restAfterChange)
			finder.schedule.duration = 0
			host.Start(hosttree.Process{PID: 42, Files: []string{host.IPUs[0].Node}})

			ended := finder.SuppressRescan()
			for _, ipu := range host.IPUs[:test.opened] {
				if _, err := os.ReadFile(host.Root + ipu.Node); err != nil {
					t.Fatal(err)
				}
			}
			ended(test.answered)
			if found := finder.Find(t.Context(), driver.Changes, test.sdk); len(found.ByNode) > 0 != test.search {
				t.Errorf("found %s", pidsOf(found))
			}
		})
	}
}

func TestARealThreadWithItsOwnFiles(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	symlink(t, "/proc", host.Root+"/proc")
	opened := make(chan error)
	finished := make(chan struct{})
	defer close(finished)
	var holdInAThread func()
	holdInAThread = func() {
		runtime.LockOSThread() // the thread ends with the goroutine, and closes its files
		if unix.Gettid() == os.Getpid() {
			go holdInAThread()
			<-finished
			runtime.UnlockOSThread()
			return
		}
		err := unix.Unshare(unix.CLONE_FILES)
		if err == nil {
			_, err = unix.Open(host.Root+"/dev/ipu0", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		}
		opened <- err
		<-finished
	}
	go holdInAThread()
	err := <-opened
	if err != nil {
		t.Skipf("a thread cannot have its own files here: %v", err)
	}

	pid := os.Getpid()
	for extent, want := range map[scope][]string{firstThread: nil, everyThread: {"/dev/ipu0"}} {
		held, denied := scan(t.Context(), host.Root, findNodes(host.Root), []int{pid}, extent)
		if !slices.Equal(held[pid], want) || denied != "" {
			t.Errorf("scope %d found %v, want %v; %s", extent, held[pid], want, denied)
		}
	}
}

func TestARealWrapperScriptIsRecognised(t *testing.T) {
	tools := hosttree.WriteSDK(t.TempDir(), nil)
	tools.SetTool("gc-inventory", "echo; read line")
	path := tools.Dir + "/gc-inventory"
	for cmd, want := range map[*exec.Cmd]bool{
		exec.CommandContext(t.Context(), path):                               true,
		exec.CommandContext(t.Context(), "/bin/sh", "-c", "echo; read line"): false,
	} {
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		err := cmd.Start()
		if err != nil {
			t.Fatal(err)
		}
		_, _ = output.Read(make([]byte, 1)) // it is running by now
		got := findInventoryTool(path).isRunBy(&processes{root: "/"}, cmd.Process.Pid)
		if got != want {
			t.Errorf("%s is recognised: %v", cmd, got)
		}
		_ = input.Close()
		_ = cmd.Wait() // it fails for lack of a line
	}
}
