package inspect

import "slices"

// cycle is a loop of the control-flow graph.
type cycle struct {
	header               int
	blocks               []int // its own, in the order of the listing
	latches              []int // the blocks that lead back to the header
	children             []*cycle
	minIssues, maxIssues int
}

// maxSideEntries bounds the ways into a loop, other than its header, that are kept for the loops around it.
// Compilers make none, and hand-written code a few.
const maxSideEntries = 64

// loopFinder implements Havlak's algorithm. An edge to an ancestor in a depth-first search closes a loop, and
// loops are collapsed into their headers from the inside out. So a backward branch that closes no cycle is not a
// loop, and a cycle with two entries is one loop.
type loopFinder struct {
	*flow
	order        []int // blocks by when the search entered them
	enter, leave []int // when it entered and left each block, from 1
	forward      [][]int
	backward     [][]int // the predecessors of each block, by the kind of edge
	merged       []int   // union-find: the header that each block has been collapsed into
	cycles       []*cycle
	member       []int // 1 + the header of the last loop that took the block
	shortest     []int // issues from that header to the end of the block
	longest      []int
}

// findCycles returns the outermost loops in the order of the listing, and the blocks that are in no loop.
func (f *flow) findCycles() (outermost []*cycle, outside []int) {
	n := len(f.blocks)
	l := &loopFinder{
		flow: f, enter: make([]int, n), leave: make([]int, n), forward: make([][]int, n), backward: make([][]int, n),
		merged: make([]int, n), cycles: make([]*cycle, n), member: make([]int, n),
		shortest: make([]int, n), longest: make([]int, n),
	}
	clock := 0
	for b := range n { // code that seems unreachable may contain loops too
		l.merged[b] = b
		if l.enter[b] == 0 {
			clock = l.search(b, clock)
		}
	}
	for _, header := range slices.Backward(l.order) {
		if len(l.backward[header]) > 0 {
			l.collapse(header)
		}
	}
	for b := range n {
		switch {
		case l.merged[b] != b:
		case l.cycles[b] != nil:
			outermost = append(outermost, l.cycles[b])
		default:
			outside = append(outside, b)
		}
	}
	return outermost, outside
}

func (l *loopFinder) search(root, clock int) int {
	type visit struct{ block, next int }
	stack := []visit{{block: root}}
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		b := top.block
		clock++
		if top.next == 0 {
			l.enter[b] = clock
			l.order = append(l.order, b)
		}
		if top.next == len(l.blocks[b].successors) {
			l.leave[b] = clock
			stack = stack[:len(stack)-1]
			continue
		}
		successor := l.blocks[b].successors[top.next]
		top.next++
		if l.enter[successor] != 0 && l.leave[successor] == 0 {
			l.backward[successor] = append(l.backward[successor], b)
			continue
		}
		l.forward[successor] = append(l.forward[successor], b)
		if l.enter[successor] == 0 {
			stack = append(stack, visit{block: successor})
		}
	}
	return clock
}

func (l *loopFinder) find(b int) int {
	for l.merged[b] != b {
		l.merged[b] = l.merged[l.merged[b]]
		b = l.merged[b]
	}
	return b
}

func (l *loopFinder) collapse(header int) {
	c := &cycle{header: header, latches: l.backward[header]}
	members := []int{header}
	l.member[header] = header + 1
	take := func(b int) {
		b = l.find(b)
		switch {
		case l.enter[b] < l.enter[header] || l.leave[b] > l.leave[header]:
			if len(l.forward[header]) < maxSideEntries {
				l.forward[header] = append(l.forward[header], b)
			}
		case l.member[b] != header+1:
			l.member[b] = header + 1
			members = append(members, b)
		}
	}
	for _, latch := range c.latches {
		take(latch)
	}
	for i := 1; i < len(members); i++ {
		for _, predecessor := range l.forward[members[i]] {
			take(predecessor)
		}
	}
	l.measure(c, members)
	slices.Sort(members)
	for _, b := range members {
		l.merged[b] = header
		if l.cycles[b] != nil {
			c.children = append(c.children, l.cycles[b])
		} else {
			c.blocks = append(c.blocks, b)
		}
	}
	l.cycles[header] = c
}

// measure finds the lowest and highest cost of one iteration. Inner loops count as zero.
func (l *loopFinder) measure(c *cycle, members []int) {
	after := func(blocks []int, except int) (shortest, longest int) {
		first := true
		for _, b := range blocks {
			b = l.find(b)
			if l.member[b] != c.header+1 || b == except {
				continue
			}
			if first || l.shortest[b] < shortest {
				shortest = l.shortest[b]
			}
			first = false
			longest = max(longest, l.longest[b])
		}
		return shortest, longest
	}
	// Reverse postorder puts each block after its predecessors within an iteration.
	slices.SortFunc(members, func(a, b int) int { return l.leave[b] - l.leave[a] })
	for _, b := range members {
		var shortest, longest, cost int
		if b != c.header {
			shortest, longest = after(l.forward[b], b)
		}
		if l.cycles[b] == nil {
			cost = l.issues(b)
		}
		l.shortest[b] = shortest + cost
		l.longest[b] = longest + cost
	}
	c.minIssues, c.maxIssues = after(c.latches, -1)
}
