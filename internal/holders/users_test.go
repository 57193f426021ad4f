package holders

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

// directoryHost returns a finder for a job of two processes, whose user only the given directory knows.
func directoryHost(t *testing.T, directory func(context.Context, string) string) *Finder {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	host.IPUs[0].Hold(hosttree.Process{PID: 42, UID: 70000})
	host.IPUs[0].Hold(hosttree.Process{PID: 43, UID: 70000})
	finder := NewFinder(host.Root)
	finder.users.askDirectory = directory
	t.Cleanup(finder.Close)
	return finder
}

func expectUser(t *testing.T, finder *Finder, sdk SDK, want string) {
	t.Helper()
	var got []string
	for _, holder := range finder.Find(t.Context(), driver.Changes, sdk).ByNode["/dev/ipu0"] {
		got = append(got, holder.User)
	}
	if !slices.Equal(got, []string{want, want}) {
		t.Errorf("the holders' users are %q, want %q", got, want)
	}
}

func TestAFastDirectoryIsInTheFirstAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finder := directoryHost(t, func(context.Context, string) string {
			time.Sleep(lookupWait / 2)
			return "grace"
		})
		expectUser(t, finder, SDK{}, "grace")
	})
}

func TestASlowDirectoryHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := make(chan string)
		finder := directoryHost(t, func(context.Context, string) string { return <-answer })
		naming := SDK{Named: map[string]NamedProcess{"/dev/ipu0": {PID: 42, User: "ada", UID: "70000"}}}
		expectUser(t, finder, SDK{}, "70000")
		stale := SDK{Named: map[string]NamedProcess{"/dev/ipu0": {PID: 42, User: "earlier", UID: "70001"}}}
		expectUser(t, finder, stale, "70000") // The pid was another user's when the SDK answered.
		expectUser(t, finder, naming, "ada")
		expectUser(t, finder, SDK{}, "ada") // the SDK fails

		answer <- "grace"
		synctest.Wait()
		expectUser(t, finder, naming, "grace")
		time.Sleep(time.Hour)
		expectUser(t, finder, SDK{}, "grace") // another lookup would never be answered
	})
}

func TestAFailedLookupIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lookups atomic.Int32
		finder := directoryHost(t, func(ctx context.Context, _ string) string {
			if lookups.Add(1) > 1 {
				return "grace"
			}
			<-ctx.Done()
			return ""
		})
		expectUser(t, finder, SDK{}, "70000")
		time.Sleep(lookupTimeout)
		expectUser(t, finder, SDK{}, "70000")
		synctest.Wait()
		if lookups.Load() != 1 {
			t.Errorf("the failure was not remembered: %d lookups", lookups.Load())
		}

		time.Sleep(lookupRetry)
		finder.Find(t.Context(), driver.Changes, SDK{})
		synctest.Wait()
		expectUser(t, finder, SDK{}, "grace")
	})
}
