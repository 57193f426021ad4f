package slurm

import (
	"fmt"
	"slices"
	"strconv"
)

// ComponentOfTask returns the id that the prolog saw for a task's job. That is the task's SLURM_JOB_ID, except in a
// heterogeneous job, where all components' tasks have the leader's. cgroupJob is the job that the task's cgroup
// names, if any, and getenv reads the task's environment.
func ComponentOfTask(job, node, cgroupJob string, getenv func(string) string) (string, error) {
	if getenv("SLURM_JOB_ID_HET_GROUP_0") != job { // Any such variables came from the job that submitted this one.
		return job, nil
	}
	var onNode []string
	for group := 0; ; group++ {
		suffix := "_HET_GROUP_" + strconv.Itoa(group)
		component := getenv("SLURM_JOB_ID" + suffix)
		if !IsJobID(component) {
			break
		}
		nodes, err := ExpandList(getenv("SLURM_JOB_NODELIST" + suffix))
		if err != nil || len(nodes) == 0 || slices.Contains(nodes, node) {
			onNode = append(onNode, component)
		}
	}
	if len(onNode) == 1 {
		return onNode[0], nil
	}
	if slices.Contains(onNode, cgroupJob) {
		return cgroupJob, nil
	}
	return "", fmt.Errorf("%d components of the job are on %s, and the task's cgroup does not say which is its own",
		len(onNode), node)
}
