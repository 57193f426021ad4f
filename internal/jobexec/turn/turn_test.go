package turn

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func join(t *testing.T, queue Queue, ipus int) *Ticket {
	t.Helper()
	ticket, err := queue.Join(ipus)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(ticket.Leave)
	return ticket
}

func wantAhead(t *testing.T, ticket *Ticket, waiters, ipus int) {
	t.Helper()
	if gotWaiters, gotIPUs := ticket.Ahead(); gotWaiters != waiters || gotIPUs != ipus {
		t.Errorf("got %d waiters for %d IPUs ahead, want %d for %d", gotWaiters, gotIPUs, waiters, ipus)
	}
}

func TestWaitersGoInTheOrderInWhichTheyCame(t *testing.T) {
	queue := Queue{Dir: t.TempDir(), Host: "a"}
	first := join(t, queue, 4)
	second := join(t, queue, 2)
	third := join(t, queue, 1)
	wantAhead(t, first, 0, 0)
	wantAhead(t, third, 2, 6)
	wantAhead(t, join(t, Queue{Dir: queue.Dir, Host: "b"}, 1), 0, 0)
	first.Leave()
	wantAhead(t, second, 0, 0)
	wantAhead(t, third, 1, 2)
}

func TestAWaiterThatIsKilledOrSuspendedHoldsNobodyUp(t *testing.T) {
	queue := Queue{Dir: t.TempDir(), Host: "a"}
	killed := queue.path(place{number: 1, ipus: 1, id: "killed"})
	if err := os.WriteFile(killed, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	suspended := join(t, queue, 1)
	suspended.leaving.Do(func() { close(suspended.left) })
	defer suspended.file.Close()
	if err := os.Chtimes(queue.path(suspended.place), time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	wantAhead(t, join(t, queue, 1), 0, 0)
	if _, err := os.Stat(killed); err == nil {
		t.Error("the abandoned ticket was not removed")
	}
}

func TestOnlyOneWaiterHasTheTurn(t *testing.T) {
	queue := Queue{Dir: t.TempDir(), Host: "a"}
	var inTurn atomic.Int32
	var waiters sync.WaitGroup
	for range 4 {
		waiters.Go(func() {
			for range 25 {
				ticket, err := queue.Join(1)
				if err != nil {
					t.Error(err)
					return
				}
				for ahead := 1; ahead > 0; {
					ahead, _ = ticket.Ahead()
				}
				if inTurn.Add(1) > 1 {
					t.Error("two waiters have the turn")
				}
				ticket.Ahead() // lets the others run
				inTurn.Add(-1)
				ticket.Leave()
			}
		})
	}
	waiters.Wait()
}
