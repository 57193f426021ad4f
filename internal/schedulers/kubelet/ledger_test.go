package kubelet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/telemetry/allocation"
)

const ipuA, ipuB = "0000:1a:00.0", "0000:1b:00.0"

type podList = map[string][]string

// A ledgerTest has a kubelet and a ledger, on a host whose clock moves only by a minute for each update.
type ledgerTest struct {
	t           *testing.T
	dir         string
	now         time.Time
	pods        atomic.Pointer[podList]
	held        bool
	ledger      *ledger
	stopKubelet func()
}

func newLedgerTest(t *testing.T) *ledgerTest {
	dir := must(os.MkdirTemp("", "kubelet")) // t.TempDir can be too long for a socket
	t.Cleanup(func() { os.RemoveAll(dir) })
	l := &ledgerTest{t: t, dir: dir, now: time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)}
	l.startKubelet(DefaultResourceName)
	l.startPlugin()
	return l
}

func (l *ledgerTest) socket() string { return filepath.Join(l.dir, "kubelet.sock") }

func (l *ledgerTest) startKubelet(resource string) {
	server := &kubelettest.PodResources{Resource: resource, Pods: func() podList { return *l.pods.Load() }}
	l.stopKubelet = must(server.Serve(l.socket()))
	l.t.Cleanup(l.stopKubelet)
	check(os.Chtimes(l.socket(), l.now, l.now.Add(time.Second)))
}

func (l *ledgerTest) restartKubelet() {
	l.stopKubelet()
	l.startKubelet(DefaultResourceName)
}

func (l *ledgerTest) startPlugin() {
	options := allocation.WriterOptions{Root: l.dir, Clock: func() time.Time { return l.now }}
	started := &ledger{
		writer: allocation.NewWriter(l.dir, allocation.Kubernetes, options), socket: l.socket(),
		resource: DefaultResourceName, heldByPod: func(driver.Address) bool { return l.held },
	}
	l.ledger = started
	l.t.Cleanup(func() { check(started.pause()) })
}

func (l *ledgerTest) restartPlugin() {
	check(l.ledger.pause())
	l.startPlugin()
}

// expect updates the ledger, and compares its notes, such as "ml/a 01-03?". The numbers are minutes, and the question
// mark is an end that was not observed.
func (l *ledgerTest) expect(pods podList, want ...string) {
	l.t.Helper()
	l.now = l.now.Add(time.Minute)
	l.pods.Store(&pods)
	check(l.ledger.update(l.t.Context()))
	folder := allocation.FolderIn(l.dir)
	var got []string
	for _, note := range slices.Concat(must(folder.Ended("", nil)), must(folder.Running(""))) {
		text := note.PodNamespace + "/" + note.PodName + note.Began.Time.Format(" 04-")
		if note.HasEnded() {
			text += note.Ended.Time.Format("04")
		}
		if note.EndUnobserved {
			text += "?"
		}
		got = append(got, text)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		l.t.Fatalf("at minute %d the notes are %q, want %q", l.now.Minute(), got, want)
	}
}

func TestEachPodWithIPUsHasANote(t *testing.T) {
	l := newLedgerTest(t)
	l.expect(podList{"ml/a": {ipuB, ipuA}, "ml/web": nil}, "ml/a 01-")
	l.expect(podList{"ml/a": {ipuA, ipuB, ipuA}}, "ml/a 01-")
	l.expect(podList{"ml/a": {ipuA}, "qa/a": {ipuB}}, "ml/a 01-03", "ml/a 03-", "qa/a 03-")
	l.expect(nil, "ml/a 01-03", "ml/a 03-04", "qa/a 03-04")
}

func TestAnotherPluginsAddressesAreNoIPUs(t *testing.T) {
	l := newLedgerTest(t)
	l.stopKubelet()
	l.startKubelet("example.com/nic")
	l.expect(podList{"ml/a": {ipuA}})
}

func TestNotesOutlastThePlugin(t *testing.T) {
	l := newLedgerTest(t)
	l.expect(podList{"ml/a": {ipuA}, "ml/b": {ipuB}}, "ml/a 01-", "ml/b 01-")
	l.expect(podList{"ml/a": {ipuA}, "ml/b": {ipuB}}, "ml/a 01-", "ml/b 01-")
	l.restartPlugin()
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-", "ml/b 01-02?")
	l.expect(nil, "ml/a 01-04", "ml/b 01-02?")
}

func TestANewKubeletGetsTimeToLearnOfItsPods(t *testing.T) {
	l := newLedgerTest(t)
	l.expect(podList{"ml/a": {ipuA}, "ml/b": {ipuB}}, "ml/a 01-", "ml/b 01-")
	l.expect(podList{"ml/a": {ipuA}, "ml/b": {ipuB}}, "ml/a 01-", "ml/b 01-")
	l.restartKubelet()
	l.expect(nil, "ml/a 01-", "ml/b 01-")
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-", "ml/b 01-")

	l.ledger.lister.connected = time.Now().Add(-syncTime)
	l.held = true
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-", "ml/b 01-")
	l.held = false
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-", "ml/b 01-02?")

	l.restartKubelet()
	l.expect(podList{"ml/c": {ipuA}}, "ml/a 01-06?", "ml/b 01-02?", "ml/c 07-")
}

func TestAKubeletThatIsDownEndsNothing(t *testing.T) {
	l := newLedgerTest(t)
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-")
	l.stopKubelet()
	if err := l.ledger.update(t.Context()); err == nil || !strings.Contains(err.Error(), l.socket()) {
		t.Errorf("the error does not name the socket: %v", err)
	}
	l.startKubelet(DefaultResourceName)
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-")
}

func TestANoteThatCouldNotBeWrittenIsTriedAgain(t *testing.T) {
	l := newLedgerTest(t)
	obstacle := filepath.Join(l.dir, "allocations")
	check(os.WriteFile(obstacle, nil, 0o600))
	l.pods.Store(&podList{"ml/a": {ipuA}})
	if l.ledger.update(t.Context()) == nil {
		t.Error("there was no error")
	}
	check(os.Remove(obstacle))
	l.expect(podList{"ml/a": {ipuA}}, "ml/a 01-")
}
