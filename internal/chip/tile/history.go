package tile

import (
	"slices"

	"example.com/gctools/tileasm"
)

// recentIssues is how many of its worker's latest instructions or bundles a fault shows.
const recentIssues = 8

// jumpLog holds a worker's latest jumps. With the code, they are enough to tell which instructions it has run.
type jumpLog struct {
	count  uint32
	latest [2 * recentIssues]struct{ from, to int32 }
}

// add records a jump between two ops. The start of a vertex is a jump from noInstruction.
func (l *jumpLog) add(from, to int32) {
	entry := &l.latest[l.count%uint32(len(l.latest))]
	entry.from = from
	entry.to = to
	l.count++
}

// recentInstructions returns the instructions of the worker's last few issues before its pc, oldest first.
func (w *worker) recentInstructions() []*tileasm.Placed {
	program := w.tile.program
	var recent []*tileasm.Placed
	issues := 0
	for _, i := range w.recentOps() {
		detail := &program.details[i]
		if detail.helper || detail.continues {
			continue
		}
		first, last := issueAround(program.linked.Code, detail.source)
		for source := last; source >= first; source-- {
			recent = append(recent, &program.linked.Code[source])
		}
		issues++
		if issues == recentIssues {
			break
		}
	}
	slices.Reverse(recent)
	return recent
}

// recentOps returns the ops that ran before the worker's pc, latest first, as far back as the log reaches.
func (w *worker) recentOps() (ops []int32) {
	log := &w.jumps
	last := int32(w.pc) - 1
	for i := w.pc; w.tile.program.details[i].continues; i-- { // leave out the earlier ops of the same issue
		last--
	}
	for back := range min(log.count, uint32(len(log.latest))) {
		jump := log.latest[(log.count-1-back)%uint32(len(log.latest))]
		for i := last; i >= jump.to; i-- {
			ops = append(ops, i)
		}
		if jump.from == noInstruction {
			break
		}
		last = jump.from
	}
	return ops
}
