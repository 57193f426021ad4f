// Package holders finds the processes that have an IPU's nodes open or mapped, by reading /proc. It never opens
// a node, nor reads a process's arguments or environment.
package holders

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/gctools/driver"
)

// A search of every process costs over 100 ms among 10,000. A watcher therefore rests after each, for a multiple
// of the processor time that it took.
const (
	restWithCause    = 30   // at most 3 % of a core while nodes are being opened
	restWithoutCause = 1500 // a container's own node raises no event, so there is no doing without
)

// maxOverlook is how long Overlook may put off a search. It covers an SDK that works, and not one that hangs.
const maxOverlook = 2 * time.Second

// Found is the outcome of a search.
type Found struct {
	ByNode map[string][]driver.Holder // by the host's name for the node, such as /dev/ipu3
	Blind  string                     // why a holder may have been missed; empty if every process was seen

	present map[string]bool
}

// Doubt says why a holder of the node may have been missed, or "" if none can have been.
func (f Found) Doubt(node string) string {
	if f.Blind == "" && !f.present[node] {
		return node + " is not here to tell its holders by; a container needs the host's /dev"
	}
	return f.Blind
}

// Finder searches the processes of one host.
type Finder struct {
	root      string
	processes *processes

	mu         sync.Mutex // held throughout a search
	nodes      nodes
	held       map[int][]string      // pid to nodes
	described  map[int]driver.Holder // by the last Find, unless there has been a search since
	blind      string
	searched   time.Time
	cost       time.Duration
	cause      bool // something has happened since
	watcher    *watcher
	references string
	suspects   []int
	overlook   time.Time // until when hints are left unread
}

// NewFinder searches the host whose proc, dev, sys and etc are in root.
func NewFinder(root string) *Finder {
	return &Finder{root: root, processes: &processes{root: root}}
}

// Find returns the holders of every node. The suspects are pids that are looked at in any case.
func (f *Finder) Find(ctx context.Context, search driver.Search, suspects []int) Found {
	f.mu.Lock()
	defer f.mu.Unlock()

	if search == driver.Changes && !f.searched.IsZero() {
		f.recheck(ctx, suspects)
	}
	f.suspects = suspects
	if search != driver.Changes || f.due() {
		f.searchAll(ctx, search == driver.Changes)
	}

	found := Found{ByNode: map[string][]driver.Holder{}, Blind: f.blind, present: f.nodes.present}
	earlier := f.described
	f.described = make(map[int]driver.Holder, len(f.held))
	for _, pid := range slices.Sorted(maps.Keys(f.held)) {
		holder, ok := f.processes.describe(ctx, pid, earlier[pid])
		if ok {
			f.described[pid] = holder
		} else {
			if _, err := os.Stat(f.processes.dir(pid)); err != nil {
				continue // it has just ended
			}
			holder = driver.Holder{PID: pid}
		}
		// The SDK's inventory may open nodes, but does not attach, and exporters run it all the time.
		if holder.Command != "gc-inventory" {
			for _, node := range f.held[pid] {
				found.ByNode[node] = append(found.ByNode[node], holder)
			}
		}
	}
	for _, holders := range found.ByNode { // a job's first process before those that it forked
		slices.SortStableFunc(holders, func(a, b driver.Holder) int { return a.Started.Compare(b.Started) })
	}
	return found
}

// Overlook is for running the SDK's inventory, which may open every node, and would then bring on a search of all
// processes each time. Call the result when it has ended. If it answered, and exactly that was seen, it is no
// cause: a job that began meanwhile is among the suspects that the SDK names.
func (f *Finder) Overlook() (ended func(answered bool)) {
	if !f.mu.TryLock() {
		return func(bool) {}
	}
	defer f.mu.Unlock()
	f.takeHints()
	f.overlook = time.Now().Add(maxOverlook)
	return func(answered bool) {
		if f.mu.TryLock() {
			defer f.mu.Unlock()
			touched := f.watcher.fired()
			f.cause = f.cause || touched > 0 && (touched != len(f.nodes.paths) || !answered)
			f.overlook = time.Time{}
		}
	}
}

// Process describes a running process, whatever it holds.
func (f *Finder) Process(ctx context.Context, pid int) (driver.Holder, bool) {
	return f.processes.describe(ctx, pid, driver.Holder{})
}

// Close ends the watching of nodes, unless a search hangs.
func (f *Finder) Close() {
	if f.mu.TryLock() {
		f.watcher.close()
		f.watcher = nil
		f.mu.Unlock()
	}
}

func (f *Finder) recheck(ctx context.Context, suspects []int) {
	pids := slices.AppendSeq(slices.Clone(suspects), maps.Keys(f.held))
	slices.Sort(pids)
	held, _ := scan(ctx, f.root, f.nodes, slices.Compact(pids))
	// A holder that has gone may have left its descriptor to a child.
	f.cause = f.cause || !maps.EqualFunc(held, f.held, slices.Equal)
	// A new suspect that holds nothing may go by another pid here than in its container.
	for _, pid := range suspects {
		f.cause = f.cause || held[pid] == nil && !slices.Contains(f.suspects, pid)
	}
	f.held = held
}

func (f *Finder) due() bool {
	if f.watcher == nil { // nothing before now was watched
		f.watcher, f.cause = newWatcher(), true
	}
	if time.Now().After(f.overlook) {
		f.takeHints()
	}
	rested := time.Since(f.searched)
	return rested > restWithoutCause*f.cost || f.cause && rested > restWithCause*f.cost
}

func (f *Finder) takeHints() {
	// An open node usually counts as a reference to its driver, in whichever container it was opened.
	references := readFile(filepath.Join(f.root, "sys/module/ipu_driver/refcnt"))
	if f.watcher.fired() > 0 || references != f.references {
		f.cause, f.references = true, references
	}
}

func (f *Finder) searchAll(ctx context.Context, watch bool) {
	f.nodes = findNodes(f.root)
	if watch {
		f.watcher.watch(filepath.Join(f.root, "dev"), f.nodes.paths)
	}
	start, startCPU := time.Now(), processorTime()
	pids, err := listProcesses(f.root)
	held, denied := scan(ctx, f.root, f.nodes, pids)
	f.held, f.cause = held, ctx.Err() != nil
	f.blind = cmp.Or(hidden(f.root, err), denied)
	f.searched, f.cost = start, processorTime()-startCPU
	f.described = nil
	f.processes.forget()
}
