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
	State     string // such as "MIXED+DRAIN"
	NextState string // what the node becomes after a reboot, if the reboot's request says so
	Reason    string // without the user and the time that scontrol adds
	Gres      string
}

// reasonIndent starts a reason's further lines. It is deeper than the fields' indent.
const reasonIndent = "\n          "

var (
	nodeState     = regexp.MustCompile(`(?m)(?:^| )State=(\S+)`)
	nodeNextState = regexp.MustCompile(`(?m)^ {0,3}NextState=(\S+)`)
	nodeGres      = regexp.MustCompile(`(?m)^ *Gres=(\S+)`)
	nodeReason    = regexp.MustCompile(`(?m)(?:^| )Reason=(.*(?:` + reasonIndent + `.*)*)`)
	reasonStamp   = regexp.MustCompile(` \[[^\s\[\]]+@[^\[\]]*\]$`)
	// reasonAdditions matches what the controller appends to a reason while a node reboots or is switched off.
	reasonAdditions = regexp.MustCompile(
		`(?: : (?:Not responding|reboot issued|reboot timed out|reboot complete|ResumeTimeout reached))+$`)
)

// Node asks for a node's state.
func (s Scontrol) Node(ctx context.Context, name string) (Node, error) {
	output, err := s.ask(ctx, "standard", "show", "node", name)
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
	first := func(field *regexp.Regexp) string { return firstValue(field, output) }
	lines := strings.Split(first(nodeReason), reasonIndent)
	lines[0] = reasonStamp.ReplaceAllString(lines[0], "")
	return Node{
		State: first(nodeState), NextState: first(nodeNextState), Reason: strings.Join(lines, "\n"), Gres: first(nodeGres),
	}
}

// firstValue returns a field of what scontrol prints, or "" if it has no value.
func firstValue(field *regexp.Regexp, output string) string {
	match := field.FindStringSubmatch(output)
	if match == nil || match[1] == "(null)" {
		return ""
	}
	return match[1]
}

// givenReason returns the reason as it was given, before the controller appended to it.
func (n Node) givenReason() string { return reasonAdditions.ReplaceAllString(n.Reason, "") }

// controllerReasons are what the controller itself says of a node that reboots or is switched off.
var controllerReasons = []string{
	"Not responding", "Node unexpectedly rebooted", "reboot requested", "Reboot ASAP", "reboot issued",
	"reboot timed out", "ResumeTimeout reached",
}

// reasonMayBeReplaced reports whether the node has no reason, or one that tells no more than that it was away.
func (n Node) reasonMayBeReplaced() bool {
	return n.Reason == "" || slices.Contains(controllerReasons, n.givenReason())
}

// workingStates are the states and flags of a node that nobody has taken out of service. Any other is left alone,
// including those that a later Slurm adds. A node is UNKNOWN until slurmd has registered.
var workingStates = []string{
	"IDLE", "MIXED", "ALLOCATED", "COMPLETING", "UNKNOWN", "PLANNED", "RESERVED", "MAINT", "MAINTENANCE", "BLOCKED",
	"CLOUD", "DYNAMIC", "DYNAMIC_NORM", "DYNAMIC_FUTURE", "PERFCTRS",
}

// passingStates allow a drain but not a resume, which would clear them or cancel the reboot. slurmd runs the health
// check before it registers. The node is then still down or powered down, and registering can end that but not a drain.
var passingStates = []string{
	"NOT_RESPONDING", "POWERING_UP", "POWER_DOWN", "POWERED_DOWN", "REBOOT_REQUESTED", "REBOOT_ISSUED", "DOWN", "FUTURE",
}

var drainStates = []string{"DRAIN", "DRAINING", "DRAINED"}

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

// allowsDrain reports whether a drain would lose nothing. It would replace FAIL, and Slurm refuses it in INVALID_REG.
func (n Node) allowsDrain() bool { return n.hasOnly(workingStates, passingStates, drainStates) }

// staysDrained reports whether the node is drained, and will still be when it has registered.
func (n Node) staysDrained() bool { return strings.Contains(n.State, "DRAIN") && !n.bootEndsDrain() }

// bootEndsDrain reports whether the node is about to return from "scontrol reboot ASAP", or from a reboot with
// nextstate=RESUME. The controller then ends any drain when the node registers.
func (n Node) bootEndsDrain() bool {
	return strings.Contains(n.State, "REBOOT_ISSUED") && n.NextState != "" && !strings.HasPrefix(n.NextState, "DOWN")
}

// onlyDrained reports whether a resume would end a drain and change nothing else.
func (n Node) onlyDrained() bool { return n.staysDrained() && n.hasOnly(workingStates, drainStates) }

func (s Scontrol) drain(ctx context.Context, node, reason string) error {
	if strings.Trim(reason, `"`) != reason { // scontrol drops one quote at each end.
		reason = `"` + reason + `"`
	}
	_, err := s.run(ctx, nil, "update", "NodeName="+node, "State=DRAIN", "Reason="+reason)
	return err
}

func (s Scontrol) resume(ctx context.Context, node string) error {
	_, err := s.run(ctx, nil, "update", "NodeName="+node, "State=RESUME")
	return err
}
