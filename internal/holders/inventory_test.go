package holders

import (
	"os"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func TestTheInventoryIsRecognisedByItsExecutable(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	root := host.Root
	for _, program := range []string{"sdk/gc-inventory", "home/gc-inventory", "bin/sh", "bin/python3"} {
		host.Put(program, "a program")
	}
	tool := root + "/sdk/gc-inventory"
	symlink(t, tool, root+"/bin/gc-inventory")
	wrapper := root + "/wrappers/gc-inventory"
	host.Put("wrappers/gc-inventory", "#!"+root+"/bin/env sh\n# not "+root+"/home/gc-inventory\nexec '"+tool+"' \"$@\"")
	host.Start(hosttree.Process{PID: 10, Executable: root + "/bin/sh", Files: []string{wrapper}})
	host.Start(hosttree.Process{PID: 11, Executable: root + "/bin/sh"})
	host.Start(hosttree.Process{PID: 12, Executable: root + "/bin/python3", Files: []string{wrapper}})
	python := root + "/bin/python3"

	for title, test := range map[string]struct {
		configured string
		process    hosttree.Process
		namedBySDK bool
		holds      bool
	}{
		"the tool":                    {configured: tool, process: hosttree.Process{Executable: tool}},
		"through a link":              {configured: root + "/bin/gc-inventory", process: hosttree.Process{Executable: tool}},
		"named by a wrapper":          {configured: wrapper, process: hosttree.Process{Executable: tool}},
		"started by a wrapper":        {configured: wrapper, process: hosttree.Process{Executable: python, Parent: 10}},
		"started by another shell":    {configured: wrapper, process: hosttree.Process{Executable: python, Parent: 11}, holds: true},
		"started by a wrapper's user": {configured: wrapper, process: hosttree.Process{Executable: python, Parent: 12}, holds: true},
		"a namesake":                  {configured: wrapper, process: hosttree.Process{Executable: root + "/home/gc-inventory"}, holds: true},
		"an unreadable executable":    {configured: tool, holds: true},
		"no SDK":                      {process: hosttree.Process{Executable: tool}, holds: true},
		"named by the SDK":            {configured: tool, process: hosttree.Process{Executable: tool}, namedBySDK: true, holds: true},
	} {
		t.Run(title, func(t *testing.T) {
			test.process.PID = 42
			test.process.Command = "gc-inventory"
			host.IPUs[0].Hold(test.process)
			sdk := SDK{Inventory: test.configured}
			if test.namedBySDK {
				sdk.Named = map[string]NamedProcess{"/dev/ipu0": {PID: 42}}
			}
			found := NewFinder(root).Find(t.Context(), driver.Afresh, sdk)
			if len(found.ByNode) > 0 != test.holds {
				t.Errorf("found %s", pidsOf(found))
			}
		})
	}
}

// A wrapper that has replaced itself with another program can be told only by who started it.
func TestWhatOurWatchersStartIsTheSDK(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{})
	host.Put("sdk/gc-inventory", "#!/bin/sh\nexec \"$POPLAR/bin/inventory\"")
	host.Put("poplar/bin/inventory", "a program")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	tool := findInventoryTool(host.Root + "/sdk/gc-inventory")
	tool.watchers = appendIdentity(nil, self)
	host.Start(hosttree.Process{PID: 10, Executable: self})
	host.Start(hosttree.Process{PID: 11, Executable: host.Root + "/poplar/bin/inventory", Parent: 10})
	host.Start(hosttree.Process{PID: 12, Executable: host.Root + "/poplar/bin/inventory"})
	for pid, want := range map[int]bool{10: false, 11: true, 12: false} {
		got := tool.isRunBy(&processes{root: host.Root}, pid)
		if got != want {
			t.Errorf("pid %d is recognised: %v", pid, got)
		}
	}
}

func TestAnInventoryThatIsExitingIsNoHolder(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	host.Put("sdk/gc-inventory", "a program")
	tool := host.Root + "/sdk/gc-inventory"
	host.IPUs[0].Hold(hosttree.Process{PID: 42, Executable: tool})
	finder := NewFinder(host.Root)
	// The clock is read before and after the search. The process loses its files and its executable after it.
	reads := 0
	finder.processorTime = func() time.Duration {
		reads++
		if reads == 2 {
			host.Start(hosttree.Process{PID: 42})
		}
		return 0
	}
	found := finder.Find(t.Context(), driver.Afresh, SDK{Inventory: tool})
	if len(found.ByNode) > 0 {
		t.Errorf("found %s", pidsOf(found))
	}
}
