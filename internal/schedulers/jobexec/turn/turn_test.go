package turn

import (
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/filelock"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, queue Queue, ipus int) *Ticket {
	t.Helper()
	ticket, err := queue.Join(Request{IPUs: ipus, Owner: 1})
	check(t, err)
	t.Cleanup(ticket.Leave)
	return ticket
}

// wantAhead takes the IPUs that each of those ahead has asked for.
func wantAhead(t *testing.T, ticket *Ticket, want ...int) {
	t.Helper()
	entries, err := ticket.Ahead()
	check(t, err)
	var got []int
	for _, entry := range entries {
		got = append(got, entry.IPUs)
	}
	if !slices.Equal(got, want) {
		t.Errorf("those ahead want %v IPUs, not %v", got, want)
	}
}

func openBoard(t *testing.T, dir string) board {
	folder, err := os.Open(dir)
	check(t, err)
	t.Cleanup(func() { folder.Close() })
	return board{folder}
}

func TestWaitersGoInTheOrderInWhichTheyCame(t *testing.T) {
	queue := Queue{Dir: t.TempDir()}
	first := join(t, queue, 4)
	second := join(t, queue, 2)
	third := join(t, queue, 1)
	wantAhead(t, first)
	wantAhead(t, third, 4, 2)
	wantAhead(t, join(t, Queue{Dir: t.TempDir()}, 1))
	first.Leave()
	wantAhead(t, second)
	wantAhead(t, third, 2)
	if files, err := os.ReadDir(queue.Dir); err != nil || len(files) > 0 {
		t.Errorf("the queue has files, whose owners anyone could see: %v, %v", files, err)
	}
}

func TestACommandCountsEvenForThoseWhoCameBeforeIt(t *testing.T) {
	queue := Queue{Dir: t.TempDir()}
	first := join(t, queue, 4)
	second := join(t, queue, 2)
	check(t, second.SetRunning(true))
	check(t, second.SetHeld([]Mark{7, 8}))
	check(t, second.SetHeld([]Mark{8, 9}))
	wantAhead(t, first, 2)
	running, err := queue.Running()
	if err != nil || len(running) != 1 || !slices.Equal(running[0].Held, []Mark{8, 9}) {
		t.Errorf("running: %+v, %v", running, err)
	}
	check(t, second.SetRunning(false))
	wantAhead(t, first)
}

func TestASuspendedWaiterIsPassedOverAndASuspendedCommandIsNot(t *testing.T) {
	queue := Queue{Dir: t.TempDir()}
	suspended := openBoard(t, queue.Dir)
	for _, f := range []fact{{1, wantsIPUs, 3}, {1, hasNumber, 1}, {1, wasAwakeAt, secondsSinceBoot() - suspendedAfter}} {
		check(t, suspended.state(f))
	}
	ticket := join(t, queue, 1)
	wantAhead(t, ticket)
	check(t, suspended.state(fact{1, isRunning, 1}))
	wantAhead(t, ticket, 3)
	suspended.folder.Close() // as the kernel does for a process that is killed
	wantAhead(t, ticket)
}

func TestEveryFactIsReadBack(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir := t.TempDir()
		writers := []board{openBoard(t, dir), openBoard(t, dir)}
		stated := map[fact]bool{}
		for range 100 {
			// Values at both ends of their range make neighbours.
			f := fact{(random.Uint32N(4) - 2) % maxTickets, kind(random.IntN(8)), random.Uint32N(4) - 2}
			check(t, writers[f.ticket%2].state(f))
			stated[f] = true
		}
		facts, err := openBoard(t, dir).read(0, boardSize)
		check(t, err)
		if len(facts) != len(stated) || slices.ContainsFunc(facts, func(f fact) bool { return !stated[f] }) {
			t.Errorf("seed %d: stated %v, and read %v", seed, stated, facts)
		}
	}
}

func TestAnotherProgramsLockIsReported(t *testing.T) {
	queue := Queue{Dir: t.TempDir()}
	check(t, filelock.Set(openBoard(t, queue.Dir).folder, unix.Flock_t{Type: unix.F_RDLCK}))
	if _, err := queue.Join(Request{IPUs: 1}); err == nil || !strings.Contains(err.Error(), "another program has locked") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyOneWaiterHasTheTurn(t *testing.T) {
	queue := Queue{Dir: t.TempDir()}
	var inTurn atomic.Int32
	var waiters sync.WaitGroup
	for range 4 {
		waiters.Go(func() {
			for range 50 {
				ticket, err := queue.Join(Request{IPUs: 1})
				if err != nil {
					t.Error(err)
					return
				}
				for ahead := make([]Entry, 1); len(ahead) > 0 && err == nil; {
					ahead, err = ticket.Ahead()
				}
				if inTurn.Add(1) > 1 || err != nil {
					t.Error("two waiters have the turn, or the queue failed:", err)
				}
				runtime.Gosched()
				inTurn.Add(-1)
				ticket.Leave()
			}
		})
	}
	waiters.Wait()
}
