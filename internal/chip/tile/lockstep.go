package tile

// On a chip, the workers take turns of one issue. They can see that only through memory, so it is enough to make
// their loads and stores in the chip's order. The code of a MultiVertex or a supervisor vertex therefore has a takeTurn
// op before each issue that may use memory. There the worker joins a queue, and the one that is earliest continues.

// queueEntry is a worker's place in that queue. The queue is a ring, whose head is the worker that is running.
type queueEntry struct {
	ahead, behind *worker
	turn          int64 // orders the issue that it waits for among those of all workers
}

func (w *worker) turnAt(clock int64) int64 { return clock*contexts + int64(w.id) }

// linkTo puts another worker directly behind this one.
func (w *worker) linkTo(behind *worker) {
	w.behind = behind
	behind.ahead = w
}

// waitForTurn moves the head of the queue to the place for its turn, and returns the new head.
func (w *worker) waitForTurn() *worker {
	head := w.behind
	if w.turn <= head.turn {
		return w
	}
	w.ahead.linkTo(head)
	w.join(head)
	return head
}

// join puts a worker into the queue, at the place for its turn but not before the head.
func (w *worker) join(head *worker) {
	place := head.ahead
	for place != head && place.turn > w.turn {
		place = place.ahead
	}
	w.linkTo(place.behind)
	place.linkTo(w)
}

// enqueue adds a worker to the queue, to continue at its clock.
func (s *scheduler) enqueue(w *worker) {
	w.turn = w.turnAt(w.clock)
	if s.head == nil {
		s.head = w
		w.linkTo(w)
		return
	}
	w.join(s.head)
}

// dequeue removes the head of the queue.
func (s *scheduler) dequeue() {
	w := s.head
	s.head = nil
	if w.behind != w {
		w.ahead.linkTo(w.behind)
		s.head = w.behind
	}
}

// passTurn decides which worker of the queue runs next, after its head has stopped.
func (s *scheduler) passTurn(w *worker) {
	s.head = w
	switch {
	case w.status != Running:
		s.wakeSupervisor(w)
		s.dequeue()
	case s.isWaiting(w):
		s.dequeue()
	default: // this keeps a loop that never uses memory from holding up the other workers
		w.turn = w.turnAt(w.clock)
		s.head = w.waitForTurn()
	}
}
