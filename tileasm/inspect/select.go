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

// Keep drops the remarks that are not selected. If a listing has no loops at all, such as a pasted fragment, all
// its code counts as an inner loop.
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
		for _, remark := range f.Remarks {
			if !yield(remark) {
				return
			}
		}
		for _, loop := range f.Loops {
			for _, remark := range loop.Remarks {
				if !yield(remark) {
					return
				}
			}
		}
	}
}
