package holders

import (
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

const watchPeriod = 2 * time.Second

// A watchedHost has three IPUs, and so many processes that a search takes a second of processor time. Even after a
// change, the rests alone would then put the next search off for 30 s.
type watchedHost struct {
	*hosttree.Host
	finder     *Finder
	sdk        func() SDK
	clockReads int // two for each search
}

func watchHost(t *testing.T) *watchedHost {
	w := &watchedHost{Host: hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})}
	w.sdk = func() SDK { return SDK{} }
	w.finder = NewFinder(w.Root)
	w.finder.processorTime = func() time.Duration {
		w.clockReads++
		return time.Duration(w.clockReads) * time.Second
	}
	t.Cleanup(w.finder.Close)
	return w
}

// holdQuietly adds a holder that raises no event, as one does that has a container's own node.
func (w *watchedHost) holdQuietly(pid int, node string) {
	w.Start(hosttree.Process{PID: pid, Files: []string{node}})
}

// watch calls as a watcher does, for so long on the test's fake clock, and returns the last outcome.
func (w *watchedHost) watch(t *testing.T, duration time.Duration) Found {
	t.Helper()
	found := w.finder.Find(t.Context(), driver.Changes, w.sdk())
	for range duration / watchPeriod {
		time.Sleep(watchPeriod)
		if time.Now().After(found.Expires) {
			t.Errorf("the outcome expired before the next call")
		}
		found = w.finder.Find(t.Context(), driver.Changes, w.sdk())
	}
	return found
}

// answering returns an SDK whose answer is always that old.
func answering(age time.Duration, named map[string]NamedProcess) func() SDK {
	return func() SDK { return SDK{Named: named, Asked: time.Now().Add(-age)} }
}

func TestAnOldProcessThatAttachesIsFoundInTime(t *testing.T) {
	for title, prepare := range map[string]func(*watchedHost){
		"no other source":      func(*watchedHost) {},
		"a count that follows": func(w *watchedHost) { w.CountReferences() },
		"an SDK that leaves the card out": func(w *watchedHost) {
			w.sdk = answering(0, map[string]NamedProcess{"/dev/ipu1": {PID: 10}, "/dev/ipu2": {}})
		},
		"an SDK that hangs": func(w *watchedHost) {
			w.sdk = answering(20*time.Second, map[string]NamedProcess{"/dev/ipu0": {}, "/dev/ipu1": {PID: 10}, "/dev/ipu2": {}})
		},
		"an SDK that names no holder": func(w *watchedHost) {
			w.sdk = answering(0, map[string]NamedProcess{"/dev/ipu0": {}, "/dev/ipu1": {}, "/dev/ipu2": {}})
		},
		"an SDK that names a container's pid": func(w *watchedHost) {
			w.sdk = answering(0, map[string]NamedProcess{"/dev/ipu0": {PID: 7}, "/dev/ipu1": {PID: 10}, "/dev/ipu2": {}})
		},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := watchHost(t)
				prepare(w)
				w.holdQuietly(10, "/dev/ipu1")
				w.Start(hosttree.Process{PID: 42})
				w.watch(t, 0)
				w.holdQuietly(42, "/dev/ipu0")
				got := pidsOf(w.watch(t, 12*time.Second))
				if got != "map[/dev/ipu0:[42] /dev/ipu1:[10]]" {
					t.Errorf("found %s", got)
				}
			})
		})
	}
}

func TestANewProcessThatAttachesIsFoundWithoutASearchOfAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchHost(t)
		w.sdk = answering(0, map[string]NamedProcess{"/dev/ipu0": {}, "/dev/ipu1": {}, "/dev/ipu2": {}})
		w.watch(t, 0)
		w.Start(hosttree.Process{PID: 42})
		w.watch(t, time.Minute)
		w.holdQuietly(42, "/dev/ipu0")
		got := pidsOf(w.watch(t, 0))
		if got != "map[/dev/ipu0:[42]]" || w.clockReads != 2 {
			t.Errorf("found %s, in %d searches", got, w.clockReads/2)
		}
	})
}

func TestOneHolderLeavesAsAnotherArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchHost(t)
		w.CountReferences()
		w.holdQuietly(10, "/dev/ipu1")
		w.watch(t, time.Minute)
		w.End(10)
		w.holdQuietly(42, "/dev/ipu0")
		got := pidsOf(w.watch(t, 0))
		if got != "map[/dev/ipu0:[42]]" {
			t.Errorf("found %s", got)
		}
	})
}

func TestAnotherSourceSparesTheSearches(t *testing.T) {
	for title, prepare := range map[string]func(*watchedHost){
		"a count that follows": func(w *watchedHost) { w.CountReferences() },
		"an SDK that lists every card": func(w *watchedHost) {
			w.sdk = answering(8*time.Second, map[string]NamedProcess{"/dev/ipu0": {}, "/dev/ipu1": {PID: 10}, "/dev/ipu2": {}})
		},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := watchHost(t)
				prepare(w)
				w.holdQuietly(10, "/dev/ipu1")
				w.watch(t, 10*time.Minute)
				if w.clockReads != 2 {
					t.Errorf("there were %d searches, want 1", w.clockReads/2)
				}
			})
		})
	}
}

func TestWhenTheReferenceCountIsReliedOn(t *testing.T) {
	type search struct {
		count string
		held  holdings
	}
	none := holdings{}
	one := holdings{10: {"/dev/ipu0", "/dev/ipu0"}}
	two := holdings{10: {"/dev/ipu0", "/dev/ipu0"}, 11: {"/dev/ipu1"}}
	for title, test := range map[string]struct {
		searches []search
		reliable bool
	}{
		"no holder to judge by":      {[]search{{"0", none}}, false},
		"the holders account for it": {[]search{{"2", one}}, true},
		"and they have left":         {[]search{{"2", one}, {"0", none}}, true},
		"below the holders":          {[]search{{"0", one}}, false},
		"above the holders":          {[]search{{"8", one}}, false},
		"above them, and it moves":   {[]search{{"8", one}, {"9", two}}, true},
		"it fits, but does not move": {[]search{{"2", one}, {"2", two}, {"2", two}}, false},
		"it moves after all":         {[]search{{"2", one}, {"2", two}, {"0", none}}, true},
		"no number":                  {[]search{{"2", one}, {"-", one}}, false},
	} {
		host := hosttree.Write(t.TempDir(), hosttree.Options{})
		references := &NewFinder(host.Root).schedule.references
		for _, search := range test.searches {
			host.Put(hosttree.ReferenceCount, search.count)
			references.compare(references.read(), search.held)
		}
		if references.reliable() != test.reliable {
			t.Errorf("%s: reliable is %v", title, references.reliable())
		}
	}
}

func TestWhenNewProcessesAreLookedAt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchHost(t)
		w.CountReferences()
		w.holdQuietly(10, "/dev/ipu1")
		w.watch(t, time.Minute)
		// The fake clock stands still during a search, so this stands for a long listing of /proc.
		w.finder.schedule.durationOfNew = time.Second

		w.holdQuietly(11, "/dev/ipu1")
		w.Put(hosttree.ReferenceCount, "1") // as after a fork
		if got := pidsOf(w.watch(t, 0)); got != "map[/dev/ipu1:[10]]" {
			t.Errorf("with the count standing still, found %s", got)
		}
		if got := pidsOf(w.watch(t, maxForkDelay)); got != "map[/dev/ipu1:[10 11]]" {
			t.Errorf("after the longest delay, found %s", got)
		}

		w.finder.schedule.durationOfNew = time.Second
		w.holdQuietly(12, "/dev/ipu0")
		if got := pidsOf(w.watch(t, 0)); got != "map[/dev/ipu0:[12] /dev/ipu1:[10 11]]" {
			t.Errorf("once the count had moved, found %s", got)
		}
	})
}
