package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Node is what the controller says of a node.
type Node struct {
	State  string // such as "MIXED+DRAIN"
	Reason string // without the user and the time that scontrol adds
	Gres   string
}

var (
	nodeState = regexp.MustCompile(`(?m)(?:^| )State=(\S+)`)
	nodeGres  = regexp.MustCompile(`(?m)^ *Gres=(\S+)`)
	// A reason's further lines are indented deeper than the fields.
	nodeReason  = regexp.MustCompile(`(?m)(?:^| )Reason=(.*(?:\n {10}.*)*)`)
	reasonStamp = regexp.MustCompile(` \[[^\s\[\]]+@[^\[\]]*\]$`)
)

// Node asks for a node's state.
func (s Scontrol) Node(ctx context.Context, name string) (Node, error) {
	output, err := s.run(ctx, []string{"SLURM_TIME_FORMAT=standard"}, "show", "node", name)
	if err != nil {
		return Node{}, err
	}
	node := parseNode(output)
	if node.State == "" {
		return Node{}, fmt.Errorf("scontrol shows no state for node %s", name)
	}
	return node, nil
}

func parseNode(output string) Node {
	first := func(field *regexp.Regexp) string {
		match := field.FindStringSubmatch(output)
		if match == nil || match[1] == "(null)" {
			return ""
		}
		return match[1]
	}
	reason := reasonStamp.ReplaceAllString(first(nodeReason), "")
	return Node{State: first(nodeState), Reason: reason, Gres: first(nodeGres)}
}

// workingStates are the states and flags of a node that nobody has taken out of service. Any other is left alone,
// including those that a later Slurm adds. A node is UNKNOWN until slurmd has registered.
var workingStates = []string{
	"IDLE", "MIXED", "ALLOCATED", "COMPLETING", "UNKNOWN", "PLANNED", "RESERVED", "MAINT", "MAINTENANCE", "BLOCKED",
	"CLOUD", "DYNAMIC", "DYNAMIC_NORM", "DYNAMIC_FUTURE", "PERFCTRS",
}

// passingStates are flags that allow a drain but not a resume, which would clear them or cancel the reboot.
var passingStates = []string{"NOT_RESPONDING", "POWERING_UP", "REBOOT_REQUESTED", "POWER_DOWN"}

// hasOnly reports whether the state and all its flags are in these lists.
func (n Node) hasOnly(lists ...[]string) bool {
	allowed := slices.Concat(lists...)
	for part := range strings.SplitSeq(n.State, "+") {
		if !slices.Contains(allowed, strings.TrimRight(part, "*")) { // Old versions write NOT_RESPONDING as a star.
			return false
		}
	}
	return true
}

// inService reports whether the node takes jobs, or soon will.
func (n Node) inService() bool { return n.hasOnly(workingStates, passingStates) }

// reasonIsLeftOver reports whether the node has a reason, and nothing in its state that the reason could be about.
// Slurm 24.11 without an accounting database keeps a reason after a resume.
func (n Node) reasonIsLeftOver() bool {
	responds := !strings.Contains(n.State, "*")
	return n.Reason != "" && responds && n.hasOnly([]string{"IDLE", "MIXED", "ALLOCATED", "COMPLETING", "PLANNED"})
}

// onlyDrained reports whether a resume would end a drain and change nothing else.
func (n Node) onlyDrained() bool {
	return strings.Contains(n.State, "DRAIN") && n.hasOnly(workingStates, []string{"DRAIN", "DRAINING", "DRAINED"})
}

func (s Scontrol) drain(ctx context.Context, node, reason string) error {
	_, err := s.run(ctx, nil, "update", "NodeName="+node, "State=DRAIN", "Reason="+reason)
	return err
}

func (s Scontrol) resume(ctx context.Context, node string) error {
	_, err := s.run(ctx, nil, "update", "NodeName="+node, "State=RESUME")
	return err
}
