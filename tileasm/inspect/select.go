package inspect

import (
	"iter"
	"slices"
)

// Selection says which remarks to keep.
type Selection struct {
	Inner      []Family // on inner loops
	Everywhere []Family // on those, on outer loops, and on the code outside loops
}

// Keep drops the remarks that are not selected. In a listing with no loop at all, such as a pasted fragment, the code
// outside loops is all there is to judge, so it counts as an inner loop.
func (r *Report) Keep(selection Selection) {
	keep := func(remarks []Remark, inner bool) []Remark {
		return slices.DeleteFunc(remarks, func(remark Remark) bool {
			return !slices.Contains(selection.Everywhere, remark.Family) &&
				(!inner || !slices.Contains(selection.Inner, remark.Family))
		})
	}
	hasLoops := slices.ContainsFunc(r.Functions, func(f *Function) bool { return len(f.Loops) > 0 })
	for _, function := range r.Functions {
		function.Remarks = keep(function.Remarks, !hasLoops)
		for _, loop := range function.Loops {
			loop.Remarks = keep(loop.Remarks, loop.Inner)
		}
	}
}

// AllRemarks yields the function's own remarks, and then those of each of its loops.
func (f *Function) AllRemarks() iter.Seq[Remark] {
	return func(yield func(Remark) bool) {
		for i := -1; i < len(f.Loops); i++ {
			remarks := f.Remarks
			if i >= 0 {
				remarks = f.Loops[i].Remarks
			}
			for _, remark := range remarks {
				if !yield(remark) {
					return
				}
			}
		}
	}
}
