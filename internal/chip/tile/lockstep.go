package tile

import (
	"context"

	"example.com/gctools/tileasm"
)

// On a chip, the workers take turns of one issue. They can see that only through memory, so it is enough to make
// their loads and stores in the chip's order. The code of a MultiVertex therefore has a takeTurn op before each issue
// that may use memory. There the worker joins a queue, and the one that is earliest in the chip's order continues.

// queueEntry is a worker's place in that queue. The queue is a ring, whose head is the worker that is running.
type queueEntry struct {
	ahead, behind *worker
	turn          int64 // the tile cycle of the issue that it waits for
	rejoin        op    // see rejoinQueue
}

func (w *worker) turnAt(clock int64) int64 { return clock*tileasm.CyclesPerIssue + int64(w.id) }

// linkTo puts another worker directly behind this one.
func (w *worker) linkTo(behind *worker) {
	w.behind = behind
	behind.ahead = w
}

// rejoinQueue makes the worker take its turn before it continues. This keeps a loop that never uses memory from
// holding up the other workers.
func (w *worker) rejoinQueue() {
	if w.resume.kind != takeTurn {
		w.rejoin = op{code: takeTurn, kind: takeTurn, index: w.resume.index, issuesBefore: w.resume.issuesBefore, next: w.resume}
		w.resume = &w.rejoin
	}
}

// runMulti runs the next vertex, which is a MultiVertex, to its end. All workers have the same clock.
func (s *scheduler) runMulti(ctx context.Context) error {
	for i := range s.workers {
		w := &s.workers[i]
		w.start(s.next, s.tile.program.lockstepCode())
		w.turn = w.turnAt(w.clock)
		w.linkTo(&s.workers[(i+1)%len(s.workers)])
	}
	s.next++
	w := &s.workers[0]
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		var exc *exception
		w, exc = s.runTurn(w)
		switch {
		case exc != nil:
			return w.fault(exc)
		case w.status == Running:
			w.rejoinQueue()
		case w.behind == w:
			return nil
		default:
			w.ahead.linkTo(w.behind)
			w = w.behind
		}
	}
}
