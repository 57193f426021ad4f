package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/gctools/internal/hostlist"
)

// A Share is what a job has of one type of a resource on one node.
type Share struct {
	Type    string // "" if the resource has no types
	Indices []int  // among all of the node's devices of that resource, whatever their type
}

var (
	// allocationLine is such as "Nodes=ipu-[01-02] CPU_IDs=0-7 Mem=0 GRES=gpu:1(IDX:0),ipu:c600:3(IDX:0,2-3)".
	allocationLine = regexp.MustCompile(`^ +Nodes=(\S+) CPU_IDs=\S* .*\bGRES=(\S*)`)
	// afterAllocation matches the lines that scontrol prints after the allocation. Users write most of them.
	afterAllocation = regexp.MustCompile(`^JobId=|^ *(MinCPUsNode|Features|Command|SubmitLine|WorkDir|\w*Comment|Extra)=`)
	// resourceItem is such as "ipu:c600:3(IDX:0,2-3)". Old versions leave out the count.
	resourceItem = regexp.MustCompile(`^([^:(]+)(?::([^:(]+))??(?::(\d+))?(?:\((.*)\))?$`)
	opaqueID     = regexp.MustCompile(`^s[0-9A-Z]+$`)
	onlyDigits   = regexp.MustCompile(`^\d+$`)
)

// Shares asks which devices of a resource a job has on a node. Slurm knows this only until the job ends.
func (s Scontrol) Shares(ctx context.Context, job, node, resource string) ([]Share, error) {
	// A job's name is printed before its allocation, and may hold lines that imitate one. The job's times are printed
	// between the two, so a time format that nobody can guess marks where the name has ended.
	mark := rand.Text()[:16]
	output, err := s.ask(ctx, mark+"%Y", "--details", "show", "job", job)
	if err != nil {
		return nil, err
	}
	lines, err := allocationLines(output, job, mark)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		nodes, err := hostlist.Expand(line.nodes)
		if err != nil {
			return nil, err
		}
		if slices.Contains(nodes, node) {
			return parseShares(line.resources, resource)
		}
	}
	return nil, nil
}

// Requeue puts a job back in the queue. Slurm refuses that for one that is not a batch job, or has --no-requeue.
func (s Scontrol) Requeue(ctx context.Context, job string) error {
	output, err := s.ask(ctx, "%Y", "--details", "show", "job", job)
	if err == nil {
		_, err = s.run(ctx, nil, "requeue", nameToRequeue(output, job))
	}
	return err
}

// nameToRequeue returns the name of a task of an array, since the last task's id would requeue them all. A component
// of a heterogeneous job is requeued by its leader's id.
func nameToRequeue(output, job string) string {
	first := regexp.MustCompile(`(?m)^JobId=` + job + ` (?:ArrayJobId=(\d+) ArrayTaskId=(\d+)|HetJobId=(\d+)) `)
	match := first.FindStringSubmatch(output)
	switch {
	case match == nil:
		return job
	case match[3] != "":
		return match[3]
	}
	return match[1] + "_" + match[2]
}

type allocation struct{ nodes, resources string }

// allocationLines finds one job's allocation. When the id is also that of an array or of a heterogeneous job,
// scontrol prints the other tasks or components too.
func allocationLines(output, job, mark string) ([]allocation, error) {
	_, record, found := strings.Cut("\n"+output, "\nJobId="+job+" ")
	if !found {
		return nil, fmt.Errorf("scontrol does not show job %s", job)
	}
	if _, afterName, marked := strings.Cut(record, mark); marked {
		record = afterName
	}
	var allocations []allocation
	for _, line := range strings.Split(record, "\n")[1:] {
		match := allocationLine.FindStringSubmatch(line)
		switch {
		case afterAllocation.MatchString(line):
			return allocations, nil
		case strings.HasPrefix(line, "   UserId="): // The name ends here. A wrapper of scontrol may have lost the mark.
			allocations = nil
		case match != nil:
			allocations = append(allocations, allocation{nodes: match[1], resources: match[2]})
		}
	}
	return allocations, nil
}

func parseShares(resources, resource string) ([]Share, error) {
	var shares []Share
	for _, item := range parseResources(resources, resource) {
		if item.count == "0" {
			continue
		}
		list, hasIndices := strings.CutPrefix(item.detail, "IDX:")
		indices, err := hostlist.Numbers(list)
		if !hasIndices || err != nil {
			return nil, fmt.Errorf("scontrol shows GRES=%s, which names no devices; gres.conf needs their files", resources)
		}
		shares = append(shares, Share{Type: item.deviceType, Indices: indices})
	}
	return shares, nil
}

// A resourceCount is one item of a job's GRES or of a node's Gres.
type resourceCount struct{ deviceType, count, detail string }

// parseResources returns the items of a list that belong to one resource.
func parseResources(list, resource string) []resourceCount {
	var items []resourceCount
	for _, item := range hostlist.SplitOutside(list, '(', ')') {
		match := resourceItem.FindStringSubmatch(strings.Replace(item, ":(null)", "", 1))
		if match != nil && strings.EqualFold(match[1], resource) {
			items = append(items, resourceCount{deviceType: match[2], count: match[3], detail: match[4]})
		}
	}
	return items
}

// IsJobID reports whether the text is a job's id, and so is safe as an argument and as a file name.
func IsJobID(text string) bool { return onlyDigits.MatchString(text) }

// IsOpaqueID reports whether the text is an id such as sEKNKTV3WPV500, which Slurm 26.05 and later also give a job.
func IsOpaqueID(text string) bool { return opaqueID.MatchString(text) }
