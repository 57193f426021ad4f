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

// overStates are those of a job that has no node, and whose epilogs are not still to come.
var overStates = []string{
	"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PENDING", "PREEMPTED",
	"REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "REVOKED", "SPECIAL_EXIT", "TIMEOUT",
}

// A jobRecord is what the controller says of a job.
type jobRecord struct {
	Identity
	state       string
	allocations []allocation
}

func (s Scontrol) job(ctx context.Context, job string) (jobRecord, error) {
	// A job's name is printed before its allocation, and may hold lines that imitate one. The job's times are printed
	// between the two, so a time format that nobody can guess marks where the name has ended.
	mark := rand.Text()[:16]
	output, err := s.ask(ctx, mark+"%Y", "--details", "show", "job", job)
	if err != nil {
		return jobRecord{}, err
	}
	return parseJob(output, job, mark)
}

// on returns the job's resources on a node, and whether it has that node. Slurm shows resources only until the job ends.
func (r *jobRecord) on(node string) (resources string, hasNode bool, err error) {
	for _, line := range r.allocations {
		nodes, err := hostlist.Expand(line.nodes)
		if err != nil {
			return "", false, err
		}
		if slices.Contains(nodes, node) {
			return line.resources, true, nil
		}
	}
	return "", false, nil
}

// countNodesWith returns on how many nodes the job has a resource, or 0 if that cannot be read.
func (r *jobRecord) countNodesWith(resource string) (count int) {
	for _, line := range r.allocations {
		nodes, nodesErr := hostlist.Expand(line.nodes)
		shares, sharesErr := parseShares(line.resources, resource)
		if nodesErr != nil || sharesErr != nil {
			return 0
		}
		if len(shares) > 0 {
			count += len(nodes)
		}
	}
	return count
}

// IsOver reports whether a job has left a node, so that no epilog is to be expected there.
func (s Scontrol) IsOver(ctx context.Context, job, node string) (bool, error) {
	record, err := s.job(ctx, job)
	if err != nil && strings.Contains(err.Error(), "Invalid job id specified") { // The controller has forgotten it.
		return true, nil
	}
	if err != nil || record.state == "COMPLETING" {
		return false, err
	}
	_, hasNode, err := record.on(node)
	return err == nil && (!hasNode || slices.Contains(overStates, record.state)), err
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

// parseJob finds one job's record. When the id is also that of an array or of a heterogeneous job, scontrol prints the
// other tasks or components too.
func parseJob(output, job, mark string) (jobRecord, error) {
	_, text, found := strings.Cut("\n"+output, "\nJobId="+job+" ")
	if !found {
		return jobRecord{}, fmt.Errorf("scontrol does not show job %s", job)
	}
	heading, rest, marked := strings.Cut(text, mark)
	if !marked { // A wrapper of scontrol may have lost the mark.
		rest = text
	}
	lines := strings.Split(rest, "\n")
	if end := slices.IndexFunc(lines[1:], afterAllocation.MatchString); end >= 0 {
		lines = lines[:end+1]
	}
	if !marked {
		heading = strings.Join(lines, "\n")
	}
	record := jobRecord{allocations: allocationsIn(lines[1:])}
	record.Identity, record.state = parseHeading(heading)
	return record, nil
}

func allocationsIn(lines []string) []allocation {
	var allocations []allocation
	for _, line := range lines {
		if strings.HasPrefix(line, "   UserId=") { // The name ends here.
			allocations = nil
		} else if match := allocationLine.FindStringSubmatch(line); match != nil {
			allocations = append(allocations, allocation{nodes: match[1], resources: match[2]})
		}
	}
	return allocations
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
