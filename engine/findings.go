package engine

import (
	"fmt"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
)

// FalseReturns is how often the workers of a compute set have ended with a status of false. That does not stop a program
// on a chip, and vertices whose compute function is void may end either way.
type FalseReturns struct {
	ComputeSet string `json:"compute_set"`
	Vertex     string `json:"vertex"` // the first that did
	Tile       int    `json:"tile"`   // of that vertex
	Count      int64  `json:"count"`
}

func (r FalseReturns) String() string {
	times := "once"
	if r.Count > 1 {
		times = fmt.Sprintf("%d times", r.Count)
	}
	return fmt.Sprintf("compute set %s returned false %s, first in vertex %s on tile %d",
		r.ComputeSet, times, r.Vertex, r.Tile)
}

// FalseReturns lists the compute sets that have returned false in any run so far.
func (e *Engine) FalseReturns() []FalseReturns { return slices.Clone(e.findings.falseReturns) }

// maxWarnings limits the calls of LoadOptions.Warn.
const maxWarnings = 20

// findings collects what the tiles have noticed without stopping.
type findings struct {
	falseReturns []FalseReturns
	falseIndex   map[string]int // by compute set
	warn         func(warning string)
	saidInPart   bool // a warning has said that a check reached its limit
	warned       map[warnedField]bool
}

type warnedField struct{ computeSet, vertex, field string }

func newFindings(warn func(string)) findings {
	return findings{falseIndex: map[string]int{}, warn: warn, warned: map[warnedField]bool{}}
}

// add takes the result of a task. tile is its number in the graph.
func (f *findings) add(computeSet string, tile int, result *ipuchip.Result) {
	if returned := result.ReturnedFalse; returned.Exits > 0 {
		i, isKnown := f.falseIndex[computeSet]
		if !isKnown {
			i = len(f.falseReturns)
			f.falseIndex[computeSet] = i
			f.falseReturns = append(f.falseReturns, FalseReturns{ComputeSet: computeSet, Vertex: returned.Vertex, Tile: tile})
		}
		f.falseReturns[i].Count += int64(returned.Exits)
	}
	if result.CheckedInPart && !f.saidInPart && f.warn != nil {
		f.saidInPart = true
		f.warn(fmt.Sprintf("compute set %s runs so long on tile %d that only its start was checked for undefined values; "+
			"--check-all checks all of it", computeSet, tile))
	}
	for _, unwritten := range result.Unwritten {
		f.warnOnce(computeSet, tile, unwritten)
	}
}

func (f *findings) warnOnce(computeSet string, tile int, u ipuchip.Unwritten) {
	key := warnedField{computeSet, u.Vertex, u.Field}
	if f.warn == nil || f.warned[key] {
		return
	}
	if len(f.warned) == maxWarnings {
		f.warn(fmt.Sprintf("more than %d out fields were not filled; the rest are left out", maxWarnings))
		f.warn = nil
		return
	}
	f.warned[key] = true
	f.warn(fmt.Sprintf("compute set %s, tile %d: vertex %s did not write %d of its %d elements of %s, first element %d; "+
		"on a chip they are undefined, so write them or make the field inout",
		computeSet, tile, u.Vertex, u.Missing, u.Elements, u.Field, u.First))
}
