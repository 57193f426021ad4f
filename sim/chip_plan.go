package sim

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

// This file decides which tasks are checked for undefined values, and which run together. The first depends only on the
// program. The second changes nothing but the speed.

// Checking an issue takes about twenty times as long as running it, so only these are checked.
const (
	// checkAllowance is how many issues a chip checks from its load on, whatever they run.
	checkAllowance = 100_000
	// checkSetupIssues is the least that a task takes from the allowance, for the time that it takes to begin checking.
	checkSetupIssues = 100
	// After that, it checks the first run of each distinct vertex, for this many issues on its tile.
	checkedIssues = 1_000_000
	// A compute set that has very many distinct vertices checks fewer issues of each.
	checkedIssuesOfSet = 20 * checkedIssues
)

// minGang is the fewest tiles that are faster together than alone.
const minGang = 16

// A group is one task, or several that run together, in ascending order.
type group struct {
	tasks         []int
	trackedIssues int64
}

// groups are those of one run. Those that run alone are in ascending order.
type groups struct{ gangs, alone []group }

// plan is what a compute set keeps from one run to the next.
type plan struct {
	hasRun  bool
	classes [][]int // the tasks that could run together, in ascending order
	usual   *groups // for a run in which nothing is checked or traced
}

// trackedIssues returns the issues to check in each of that many tasks.
func (c *chip) trackedIssues(tasks int) int64 {
	if c.image.CheckAll {
		return math.MaxInt64
	}
	return min(checkedIssues, checkedIssuesOfSet/int64(max(tasks, 1)))
}

func (c *chip) isTraced(number int) bool {
	return number == c.image.TracedTile && c.traced < c.image.Trace.Lines
}

// groupsFrom returns the groups that run the tasks from the first on.
func (s *computeSet) groupsFrom(first int) groups {
	c := s.chip
	var alone []int
	if !s.hasRun {
		s.hasRun = true
		s.classes = s.classify()
		alone = s.distinctTasks()
	}
	if c.isTraced(c.image.TracedTile) {
		traced := slices.IndexFunc(s.tasks, func(t ipuchip.Task) bool { return t.Tile == c.image.TracedTile })
		if place, found := slices.BinarySearch(alone, traced); traced >= 0 && !found {
			alone = slices.Insert(alone, place, traced)
		}
	}
	if first > 0 || len(alone) > 0 {
		return s.group(first, alone)
	}
	if s.usual == nil {
		s.usual = new(s.group(0, nil))
	}
	return *s.usual
}

// group checks the tasks that are to run alone, which are sorted, and puts the others into gangs where it can.
func (s *computeSet) group(first int, alone []int) (all groups) {
	c := s.chip
	for _, class := range s.classes {
		var others []int
		for _, task := range class {
			_, isAlone := slices.BinarySearch(alone, task)
			switch {
			case task < first:
			case isAlone || c.image.CheckAll:
				all.alone = append(all.alone, group{tasks: []int{task}, trackedIssues: c.trackedIssues(len(alone))})
			default:
				others = append(others, task)
			}
		}
		if len(others) >= minGang && c.program.CanRunTogether() {
			all.gangs = append(all.gangs, c.gangs(others)...)
			continue
		}
		for i := range others {
			all.alone = append(all.alone, group{tasks: others[i : i+1]})
		}
	}
	slices.SortFunc(all.alone, func(a, b group) int { return cmp.Compare(a.tasks[0], b.tasks[0]) })
	return all
}

// gangs divides tasks evenly among the threads. Neighbours go to different gangs, because tiles that turn out to have more
// work than the others are often neighbours.
func (c *chip) gangs(tasks []int) []group {
	rounds := (len(tasks) + c.threads*tile.MaxGang - 1) / (c.threads * tile.MaxGang)
	count := min(rounds*c.threads, len(tasks)/minGang)
	gangs := make([]group, count)
	for i, task := range tasks {
		gangs[i%count].tasks = append(gangs[i%count].tasks, task)
	}
	return gangs
}

// classify puts tasks into one class if their vertices have the same code and the same memory.
func (s *computeSet) classify() (classes [][]int) {
	byLayout := map[string]int{}
	var layout []byte
	for i := range s.tasks {
		layout = layout[:0]
		for n := range s.tasks[i].Vertices {
			layout = appendLayout(layout, &s.tasks[i].Vertices[n])
		}
		class, isKnown := byLayout[string(layout)]
		if !isKnown {
			class = len(classes)
			byLayout[string(layout)] = class
			classes = append(classes, nil)
		}
		classes[class] = append(classes[class], i)
	}
	return classes
}

func appendLayout(key []byte, v *ipuchip.Vertex) []byte {
	key = appendCode(key, v)
	key = binary.LittleEndian.AppendUint32(key, v.State)
	for _, region := range v.Regions.All() {
		key = binary.LittleEndian.AppendUint32(key, region.From)
		key = binary.LittleEndian.AppendUint32(key, region.To)
		key = appendFlag(key, region.Writable)
	}
	return key
}

// distinctTasks returns the tasks that have a vertex unlike those of all earlier tasks.
func (s *computeSet) distinctTasks() (distinct []int) {
	if s.chip.image.Unchecked {
		return nil
	}
	seen := map[string]bool{}
	var shape []byte
	for i := range s.tasks {
		known := len(seen)
		for n := range s.tasks[i].Vertices {
			shape = appendShape(shape[:0], s.chip.tile(s.tasks[i].Tile), &s.tasks[i].Vertices[n])
			if !seen[string(shape)] {
				seen[string(shape)] = true
			}
		}
		if len(seen) > known {
			distinct = append(distinct, i)
		}
	}
	return distinct
}

// appendShape describes a vertex by its code, the sizes of its fields and the values of its constants.
func appendShape(key []byte, t *tile.Tile, v *ipuchip.Vertex) []byte {
	key = appendCode(key, v)
	for _, region := range v.Regions.All() {
		key = binary.LittleEndian.AppendUint32(key, region.Bytes())
		key = append(key, byte(region.Role))
		if region.Role == ipuchip.StateRole && region.Writable {
			key = append(key, make([]byte, region.Bytes())...)
			_ = t.Read(region.From, key[len(key)-int(region.Bytes()):]) // if it is outside the tile, the run says so
		}
	}
	return key
}

func appendCode(key []byte, v *ipuchip.Vertex) []byte {
	key = binary.LittleEndian.AppendUint32(key, v.Entry)
	key = binary.LittleEndian.AppendUint32(key, uint32(len(v.Regions.All())))
	key = appendFlag(key, v.Multi)
	return appendFlag(key, v.Supervisor)
}

func appendFlag(key []byte, flag bool) []byte {
	if flag {
		return append(key, 1)
	}
	return append(key, 0)
}
