package slurm

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/gctools/internal/hostlist"
)

// ComponentOfTask returns the id that the prolog saw for a task's job. That is the task's SLURM_JOB_ID, except in a
// heterogeneous job, where all components' tasks have the leader's. cgroupJob is the job that the task's cgroup
// names, if any, and getenv reads the task's environment.
func ComponentOfTask(job, node, cgroupJob string, getenv func(string) string) (string, error) {
	if IsJobID(cgroupJob) { // Each component has a cgroup of its own, and unlike a variable it is never inherited.
		return cgroupJob, nil
	}
	// sbatch and salloc set the variables in both spellings, and srun only in the second.
	for _, spelling := range []string{"_HET_GROUP_", "_PACK_GROUP_"} {
		if getenv("SLURM_JOB_ID"+spelling+"0") != job { // Any such variables came from the job that submitted this one.
			continue
		}
		onNode := componentsOn(node, spelling, getenv)
		if len(onNode) != 1 {
			return "", fmt.Errorf("%d components of the job are on %s, and the task's cgroup does not say which is its own",
				len(onNode), node)
		}
		return onNode[0], nil
	}
	return job, nil
}

// componentsOn returns the components of a heterogeneous job that may be on a node.
func componentsOn(node, spelling string, getenv func(string) string) []string {
	size, err := strconv.Atoi(getenv("SLURM_HET_SIZE")) // Later groups came from the job that submitted this one.
	if err != nil {
		size = math.MaxInt
	}
	var onNode []string
	for group := range size {
		suffix := spelling + strconv.Itoa(group)
		component := getenv("SLURM_JOB_ID" + suffix)
		if !IsJobID(component) {
			break
		}
		nodes, err := hostlist.Expand(getenv("SLURM_JOB_NODELIST" + suffix))
		if err != nil || len(nodes) == 0 || slices.Contains(nodes, node) {
			onNode = append(onNode, component)
		}
	}
	return onNode
}
