package holders

import (
	"os"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

// A holder that raises no event is found only by a search of all processes, and so shows whether there was one.
func TestWhatBringsOnASearch(t *testing.T) {
	for name, test := range map[string]struct {
		opened   int // nodes, while the SDK runs
		answered bool
		suspects []int
		search   bool
	}{
		"nothing":                          {answered: true},
		"the SDK opens every node":         {opened: 3, answered: true},
		"a job opens one meanwhile":        {opened: 1, answered: true, search: true},
		"the SDK opens them, then fails":   {opened: 3, search: true},
		"the SDK names a pid that is away": {opened: 3, answered: true, suspects: []int{7}, search: true},
	} {
		t.Run(name, func(t *testing.T) {
			host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
			finder := NewFinder(host.Root)
			defer finder.Close()
			finder.Find(t.Context(), driver.Changes, nil)
			finder.searched, finder.cost = time.Now().Add(-time.Minute), time.Second // rested enough only with cause
			host.Start(hosttree.Process{PID: 42, Files: []string{host.IPUs[0].Node}})

			ended := finder.Overlook()
			for _, ipu := range host.IPUs[:test.opened] {
				if _, err := os.ReadFile(host.Root + ipu.Node); err != nil {
					t.Fatal(err)
				}
			}
			ended(test.answered)
			if found := finder.Find(t.Context(), driver.Changes, test.suspects); len(found.ByNode) > 0 != test.search {
				t.Errorf("found %s", pidsOf(found))
			}
		})
	}
}
