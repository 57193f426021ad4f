package reset

import (
	"slices"

	"example.com/gctools/driver"
)

// A batch is tasks that are done together or not at all. No two batches of a plan reach the same IPU.
type batch struct {
	tasks   []*Task
	reaches []driver.Address // every IPU that the tasks may disturb, by address
	// blocked is what stood in the way when the batch was last checked.
	blocked obstacles
}

// batchesOf makes a batch of each group, and merges the batches that reach the same IPU.
func batchesOf(groups [][]*Task) []*batch {
	var batches []*batch
	for _, group := range groups {
		merged := &batch{}
		merged.add(group)
		batches = slices.DeleteFunc(batches, func(other *batch) bool {
			overlaps := slices.ContainsFunc(other.reaches, merged.isReached)
			if overlaps {
				merged.add(other.tasks)
			}
			return overlaps
		})
		if len(merged.tasks) > 0 {
			batches = append(batches, merged)
		}
	}
	return batches
}

func (b *batch) add(tasks []*Task) {
	for _, t := range tasks {
		b.tasks = append(b.tasks, t)
		b.reaches = append(b.reaches, t.Reaches...)
	}
	slices.SortFunc(b.tasks, func(x, y *Task) int { return x.IPU.Address.Compare(y.IPU.Address) })
	b.tasks = slices.Compact(b.tasks)
	slices.SortFunc(b.reaches, driver.Address.Compare)
	b.reaches = slices.Compact(b.reaches)
}

func (b *batch) isReached(address driver.Address) bool { return slices.Contains(b.reaches, address) }

// taskFor returns nil for an IPU that the batch reaches, but was not asked to reset.
func (b *batch) taskFor(address driver.Address) *Task {
	for _, t := range b.tasks {
		if t.IPU.Address == address {
			return t
		}
	}
	return nil
}

// isSerial reports whether the batch's method allows only one reset at a time.
func (b *batch) isSerial() bool { return b.tasks[0].Reset.Serial }

// isWholePartition reports whether the batch reaches all of a partition that is not reconfigurable.
func (b *batch) isWholePartition() bool { return b.tasks[0].Reset.WholePartition }

// blockAll makes an error the obstacle of every task.
func (b *batch) blockAll(err error) obstacles {
	var all obstacles
	for _, t := range b.tasks {
		all = append(all, obstacle{t.IPU, err})
	}
	return all
}
