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
	"sync/atomic"
	"time"

	"example.com/gctools/driver"
)

// mappingsTimeout is how long a thorough search waits for the mappings of the processes that have a node open.
const mappingsTimeout = time.Second

// SDK is what a search needs to know of the vendor's SDK. The zero value is a host without one.
type SDK struct {
	// Inventory is the path of its gc-inventory, which may open nodes but does not attach.
	Inventory string
	// Named has an entry for the node of each card in its last answer. It is empty if the last call failed.
	Named map[string]NamedProcess
	// Asked is when the call began that gave that answer.
	Asked time.Time
}

// NamedProcess is the process that the SDK names as a card's holder. PID is 0 if it names none.
type NamedProcess struct {
	PID  int
	User string
	UID  string // of the process that had the pid when the SDK answered
}

func (s SDK) pids() []int {
	var pids []int
	for _, named := range s.Named {
		if named.PID != 0 {
			pids = append(pids, named.PID)
		}
	}
	return sortedSet(pids)
}

// Found is the outcome of a search.
type Found struct {
	// ByNode is keyed by the host's name for the node, such as /dev/ipu3.
	ByNode map[string][]driver.Holder
	// Blind says why a holder may have been missed. It is empty if every process was seen.
	Blind string
	// Expires is when a watcher may no longer call a node idle on the strength of this outcome.
	Expires time.Time

	present map[string]bool
}

// WhyIncomplete says why a holder of the node may have been missed, or returns "" if none can have been.
func (f Found) WhyIncomplete(node string) string {
	if f.Blind == "" && !f.present[node] {
		return node + " is not here to tell its holders by; a container needs the host's /dev"
	}
	return f.Blind
}

// holdings maps a pid to the nodes that it holds, sorted, with one entry for each descriptor or mapping.
type holdings map[int][]string

// nodes returns the nodes that any process holds.
func (h holdings) nodes() map[string]bool {
	held := map[string]bool{}
	for _, nodes := range h {
		for _, node := range nodes {
			held[node] = true
		}
	}
	return held
}

// A knownHolder is what a Finder remembers of a holder from one call to the next.
type knownHolder struct {
	Process
	isInventory bool   // it is the SDK's gc-inventory
	sdkUser     string // the SDK's name for its user, which is kept while the SDK fails
}

// Finder searches the processes of one host.
type Finder struct {
	root            string
	processes       *processes
	users           *users
	processorTime   func() time.Duration
	readingMappings atomic.Bool // a call of addMappings has not ended

	mu        sync.Mutex // held throughout a search
	nodes     nodes
	listed    []int // the processes that the last search of all of them looked at, sorted
	held      holdings
	known     map[int]knownHolder
	blind     string
	namedPIDs []int // that the SDK named at the last call
	schedule  schedule
}

// NewFinder searches the host whose proc, dev, sys and etc are in root.
func NewFinder(root string) *Finder {
	return &Finder{
		root:          root,
		processes:     &processes{root: root, pods: &pods{root: root}},
		users:         newUsers(root),
		processorTime: processorTime,
		schedule:      schedule{references: referenceCount{path: filepath.Join(root, referenceCountFile)}},
	}
}

// Find returns the holders of every node. The processes that the SDK names are looked at in any case.
func (f *Finder) Find(ctx context.Context, search driver.Search, sdk SDK) Found {
	f.mu.Lock()
	defer f.mu.Unlock()

	namedPIDs := sdk.pids()
	due := true
	if search.Watches() {
		f.recheck(ctx, namedPIDs)
		if search == driver.Current || !f.schedule.isSuppressed() {
			f.schedule.readHints()
		}
		due = f.schedule.due(f.sdkEvidence(sdk)) || search == driver.Current && f.schedule.inDoubt()
	}
	f.namedPIDs = namedPIDs
	if due {
		f.searchAll(ctx, search)
	} else if f.schedule.newProcessesDue() {
		f.searchNew(ctx)
	}
	f.describeHolders(ctx, sdk, due)
	if !due { // The end of a gc-inventory is no reason to search all processes.
		maps.DeleteFunc(f.held, func(pid int, _ []string) bool { return f.known[pid].isInventory })
	}

	found := Found{ByNode: f.holdersByNode(ctx), Blind: f.blind, present: f.nodes.present}
	if search.Watches() {
		found.Expires = f.schedule.lastEvidence(f.sdkEvidence(sdk)).Add(maxIdleAge)
	}
	return found
}

// Process describes a running process, whatever it holds. It does not wait for the name of the user.
func (f *Finder) Process(ctx context.Context, pid int) (Process, bool) {
	process, running := f.processes.describe(ctx, pid, Process{})
	if running {
		f.users.name(&process)
	}
	return process, running
}

// WaitForUsers gives the lookups of user names that have just begun a moment to end.
func (f *Finder) WaitForUsers(ctx context.Context) { f.users.wait(ctx) }

// FilesHidden reports whether the caller is denied a look at the open files of a process.
func (f *Finder) FilesHidden(ctx context.Context, pid int) bool {
	_, denied := scan(ctx, f.root, nodes{}, []int{pid}, openFilesOnly)
	return denied != ""
}

// Close ends the lookups of user names. It also ends the watching of nodes, unless a search hangs.
func (f *Finder) Close() {
	f.users.close()
	if !f.mu.TryLock() {
		return
	}
	defer f.mu.Unlock()
	f.schedule.close()
}

// recheck looks only at the known holders and at the processes that the SDK names.
func (f *Finder) recheck(ctx context.Context, namedPIDs []int) {
	if f.schedule.searched.IsZero() {
		return
	}
	pids := sortedSet(slices.AppendSeq(slices.Clone(namedPIDs), maps.Keys(f.held)))
	held, _ := scan(ctx, f.root, f.nodes, pids, firstThread)
	f.addThreads(ctx, held, namedPIDs)

	// A holder that has gone may have left its descriptor to a child, or made way for another job.
	if !maps.EqualFunc(held, f.held, slices.Equal) {
		f.schedule.changed = true
	}
	// A newly named process that holds nothing may go by another pid here than in its container.
	for _, pid := range namedPIDs {
		if held[pid] == nil && !slices.Contains(f.namedPIDs, pid) {
			f.schedule.changed = true
		}
	}
	f.held = held
}

// searchNew looks at the processes that have started since the last search of all of them. A short job is among
// them, and may be over before the next such search.
func (f *Finder) searchNew(ctx context.Context) {
	const maxNew = 500
	start := time.Now()
	pids := processesOtherThan(f.root, f.listed)
	if len(pids) > maxNew {
		f.schedule.changed = true
		pids = pids[len(pids)-maxNew:] // /proc lists by rising pid, so these are likely to be the newest
	}
	pids = slices.DeleteFunc(pids, func(pid int) bool { return f.held[pid] != nil })
	held, _ := scan(ctx, f.root, f.nodes, pids, firstThread) // The next search of all says if any is hidden.
	maps.Copy(f.held, held)
	f.schedule.searchedNew = start
	f.schedule.durationOfNew = time.Since(start)
}

func (f *Finder) searchAll(ctx context.Context, search driver.Search) {
	f.nodes = findNodes(f.root)
	if search.Watches() {
		f.schedule.watcher.watch(filepath.Join(f.root, "dev"), f.nodes.paths)
	}
	start := time.Now()
	startCPU := f.processorTime()
	references := f.schedule.references.read()

	extent := firstThread
	if search == driver.Thorough {
		extent = everyThread
	}
	pids, listErr := listProcesses(f.root)
	slices.Sort(pids)
	held, denied := scan(ctx, f.root, f.nodes, pids, extent)
	if search == driver.Thorough {
		// A holder may have forked and ended since the listing.
		late, lateDenied := scan(ctx, f.root, f.nodes, processesOtherThan(f.root, pids), extent)
		maps.Copy(held, late)
		denied = cmp.Or(denied, lateDenied)
		f.addMappings(ctx, held)
	} else {
		f.addThreads(ctx, held, f.namedPIDs)
	}

	f.listed = pids
	f.held = held
	f.blind = cmp.Or(whyHidden(f.root, listErr), denied)
	f.schedule.searched = start
	f.schedule.duration = time.Since(start)
	f.schedule.cost = f.processorTime() - startCPU
	f.schedule.changed = ctx.Err() != nil
	if ctx.Err() == nil {
		f.schedule.references.compare(references, held)
	}
}

// addThreads looks at every thread of the processes that hold less than expected. Those are the ones that held more
// at the last look, and the ones that hold nothing though the SDK names them.
func (f *Finder) addThreads(ctx context.Context, held holdings, namedPIDs []int) {
	var pids []int
	for pid, before := range f.held {
		if len(held[pid]) < len(before) {
			pids = append(pids, pid)
		}
	}
	for _, pid := range namedPIDs {
		if held[pid] == nil {
			pids = append(pids, pid)
		}
	}
	if len(pids) > 0 {
		inThreads, _ := scan(ctx, f.root, f.nodes, sortedSet(pids), everyThread)
		maps.Copy(held, inThreads)
	}
}

// addMappings finds the nodes that a holder of one node has only mapped. A holder that is stuck in the driver can
// block that for good, and must still be found so that it can be killed. The wait is therefore limited, and no
// second attempt is made while one is blocked.
func (f *Finder) addMappings(ctx context.Context, held holdings) {
	if len(held) == 0 || !f.readingMappings.CompareAndSwap(false, true) {
		return
	}
	pids := slices.Collect(maps.Keys(held))
	known := f.nodes
	done := make(chan holdings, 1)
	go func() {
		mapped, _ := scan(ctx, f.root, known, pids, mappingsOnly)
		f.readingMappings.Store(false)
		done <- mapped
	}()
	select {
	case mapped := <-done:
		for pid, nodes := range mapped {
			held[pid] = addMissing(held[pid], nodes)
		}
	case <-time.After(mappingsTimeout):
	}
}

// sdkEvidence returns the time up to which the SDK would have revealed a new holder of any free node. It returns
// the zero time if the SDK is failing, leaves out a free node, misses a known holder, or names a process for a free
// node. In the last case, the next job may have the same pid in its container, and the SDK's answer would not change.
func (f *Finder) sdkEvidence(sdk SDK) time.Time {
	held := map[string]bool{}
	for pid, nodes := range f.held {
		if f.known[pid].isInventory {
			continue
		}
		for _, node := range nodes {
			held[node] = true
		}
	}
	for node := range f.nodes.present {
		named, listed := sdk.Named[node]
		if !listed && !held[node] {
			return time.Time{}
		}
		namesAHolder := named.PID != 0
		if listed && namesAHolder != held[node] {
			return time.Time{}
		}
	}
	return sdk.Asked
}

// describeHolders brings f.known up to date with f.held. What rarely changes is read again only if reread is set.
func (f *Finder) describeHolders(ctx context.Context, sdk SDK, reread bool) {
	tool := sync.OnceValue(func() inventoryTool { return findInventoryTool(sdk.Inventory) })
	known := make(map[int]knownHolder, len(f.held))
	for pid := range f.held {
		earlier := f.known[pid]
		reusable := earlier.Process
		if reread {
			reusable = Process{}
		}
		process, running := f.processes.describe(ctx, pid, reusable)
		if !running {
			continue
		}
		holder := knownHolder{Process: process}
		same := process.Same(earlier.Holder)
		if same && process.UID == earlier.UID {
			holder.sdkUser = earlier.sdkUser
		}
		// A job does not turn into gc-inventory without changing its name, which spares a watcher the check.
		stillAJob := same && !earlier.isInventory && process.Command == reusable.Command
		if !stillAJob && !slices.Contains(f.namedPIDs, pid) {
			holder.isInventory = tool().isRunBy(f.processes, pid)
			if !holder.isInventory && sdk.Inventory != "" && f.hasLetGo(ctx, pid) {
				continue
			}
		}
		known[pid] = holder
	}
	f.known = known
	f.takeSDKUsers(sdk)
}

// hasLetGo reports whether a process is exiting, and has closed its nodes since the search. It has no executable by
// then, so a gc-inventory would be taken for a job.
func (f *Finder) hasLetGo(ctx context.Context, pid int) bool {
	_, err := os.Readlink(f.processes.dir(pid) + "/exe")
	if err == nil {
		return false
	}
	held, denied := scan(ctx, f.root, f.nodes, []int{pid}, everyThread)
	return len(held) == 0 && denied == ""
}

// takeSDKUsers notes the SDK's name for the user of each holder that it names, and lends that name to other holders
// with the same uid, such as the workers that a job has forked.
func (f *Finder) takeSDKUsers(sdk SDK) {
	byUID := map[string]string{}
	for node, named := range sdk.Named {
		holder, found := f.known[named.PID]
		if !found || named.User == "" || named.UID != holder.UID || !slices.Contains(f.held[named.PID], node) {
			continue
		}
		holder.sdkUser = named.User
		f.known[named.PID] = holder
		byUID[holder.UID] = named.User
	}
	for pid, holder := range f.known {
		if holder.sdkUser == "" && holder.UID != "" {
			holder.sdkUser = byUID[holder.UID]
			f.known[pid] = holder
		}
	}
}

func (f *Finder) holdersByNode(ctx context.Context) map[string][]driver.Holder {
	for _, holder := range f.known {
		if !holder.isInventory {
			f.users.name(&holder.Process) // starts every lookup, so that they run side by side
		}
	}
	f.users.wait(ctx)

	byNode := map[string][]driver.Holder{}
	for pid, holder := range f.known {
		if holder.isInventory {
			continue
		}
		f.users.name(&holder.Process)
		for _, node := range sortedSet(slices.Clone(f.held[pid])) {
			byNode[node] = append(byNode[node], holder.WithFallbackUser(holder.sdkUser))
		}
	}
	// A job's first process comes before those that it forked.
	for _, holders := range byNode {
		slices.SortFunc(holders, func(a, b driver.Holder) int {
			return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.PID, b.PID))
		})
	}
	return byNode
}

// sortedSet sorts the values in place, and drops the repeats.
func sortedSet[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

// addMissing returns the nodes, sorted, with those of the others that are not among them yet.
func addMissing(nodes, others []string) []string {
	for _, node := range others {
		if !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}
