package holders

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	referenceCountFile = "sys/module/ipu_driver/refcnt"
	noCount            = -1
)

// A referenceCount follows the driver module's reference count. An open node usually counts as a reference, in
// whichever container it was opened. That is up to the driver, so the count is relied on only after searches have
// shown that it follows the holders.
type referenceCount struct {
	path string

	atSearch  int             // its value when the last search began
	heldNodes map[string]bool // by the last search; nil if that cannot be compared with the count
	follows   bool            // it has been seen to follow the holders
	refuted   bool            // it has been seen not to, so that only a movement can restore trust
}

// read returns noCount if the file is missing or holds no count.
func (r *referenceCount) read() int {
	count, err := strconv.Atoi(strings.TrimSpace(readFile(r.path)))
	if err != nil || count < 0 {
		return noCount
	}
	return count
}

// moved reports whether the count differs from that at the last search.
func (r *referenceCount) moved() bool { return r.read() != r.atSearch }

// reliable reports whether a new holder would move the count.
func (r *referenceCount) reliable() bool { return r.follows && r.atSearch != noCount }

// compare judges the count by the outcome of a search. The count was read when that search began.
func (r *referenceCount) compare(count int, held holdings) {
	countBefore := r.atSearch
	nodesBefore := r.heldNodes
	r.atSearch = count
	r.heldNodes = nil
	if count == noCount || r.moved() {
		return
	}
	r.heldNodes = held.nodes()

	descriptors := 0
	for _, nodes := range held {
		descriptors += len(nodes)
	}
	nodesChange := 0
	if nodesBefore != nil {
		nodesChange = cmp.Compare(len(r.heldNodes), len(nodesBefore))
	}
	countChange := cmp.Compare(count, countBefore)

	switch {
	case count < len(r.heldNodes), nodesChange != 0 && countChange == 0:
		r.follows = false
		r.refuted = true
	case nodesChange != 0 && countChange == nodesChange:
		r.follows = true
	case descriptors > 0 && count <= descriptors && !r.refuted:
		// The holders account for the whole count. It can be below their descriptors, since a fork shares them.
		r.follows = true
	}
}
