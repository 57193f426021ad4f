package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// This file has what gc-card repair needs of Slurm.

// Allocations says what Slurm has given out on one node. An error wraps driver.ErrBusy if the answer is no.
type Allocations struct {
	Lookup
	Notes Notes
}

// gresUsed is such as "GresUsed=ipu:c600:2(IDX:0,3)". Only scontrol --details prints it.
var gresUsed = regexp.MustCompile(`(?m)^ *GresUsed=(\S+)`)

// CheckWithdrawn returns nil if the node starts no more jobs.
func (a *Allocations) CheckWithdrawn(ctx context.Context, _ *devicemgr.Device) error {
	node, err := a.Scontrol.Node(ctx, a.Node)
	if err != nil {
		return err
	}
	if node.staysDrained() || strings.Contains(node.State, "FAIL") {
		return nil
	}
	return fmt.Errorf("%w: the Slurm node %s is %s, and gc-slurm's health check has not drained it",
		driver.ErrBusy, a.Node, node.State)
}

// CheckNotGiven returns nil if no job has the IPU. The controller knows of a job whose prolog has not run yet, and the
// notes of one whose epilog has not ended.
func (a *Allocations) CheckNotGiven(ctx context.Context, d *devicemgr.Device) error {
	if err := a.checkController(ctx, d); err != nil {
		return err
	}
	notes, err := a.Notes.Others("")
	if err != nil {
		return err
	}
	for job, note := range notes {
		if len(note.IPUs) == 0 {
			return fmt.Errorf("%w: the prolog of Slurm job %s has not learned its IPUs", driver.ErrBusy, job)
		}
		if slices.Contains(note.IPUs, string(d.Address)) || slices.Contains(note.IPUs, d.Node) {
			return fmt.Errorf("%w: Slurm job %s has it, by its note in %s", driver.ErrBusy, job, a.Notes.Dir)
		}
	}
	return nil
}

func (a *Allocations) checkController(ctx context.Context, d *devicemgr.Device) error {
	output, err := a.Scontrol.ask(ctx, "standard", "--details", "show", "node", a.Node)
	if err != nil {
		return err
	}
	node := parseNode(output)
	if node.State == "" {
		return fmt.Errorf("scontrol shows no state for node %s", a.Node)
	}
	used := gresUsed.FindStringSubmatch(output)
	if used != nil {
		if err := a.checkUsed(ctx, used[1], d); err != nil {
			return err
		}
	}
	if !node.mayHaveJobs() {
		return nil
	}
	if used == nil {
		return fmt.Errorf("the Slurm node %s is %s, and scontrol shows no GresUsed", a.Node, node.State)
	}
	return a.checkConfigured(d)
}

func (n Node) mayHaveJobs() bool {
	return !strings.HasPrefix(n.State, "IDLE") && !strings.HasPrefix(n.State, "DOWN")
}

func (a *Allocations) checkUsed(ctx context.Context, used string, d *devicemgr.Device) error {
	shares, err := parseShares(used, a.Resource)
	if err != nil || len(shares) == 0 {
		return err
	}
	given, err := a.devicesIn(ctx, shares)
	if err != nil {
		return err
	}
	if hasNode(given, d.Node) {
		return fmt.Errorf("%w: Slurm has given it to a job", driver.ErrBusy)
	}
	return nil
}

// checkConfigured fails for an IPU that Slurm does not count, since any job of the node may use that.
func (a *Allocations) checkConfigured(d *devicemgr.Device) error {
	all, err := a.Configured()
	if err != nil {
		return err
	}
	if !hasNode(all, d.Node) {
		return fmt.Errorf("%w: the Slurm node %s has jobs, and any may use an IPU that gres.conf does not list as %s",
			driver.ErrBusy, a.Node, a.Resource)
	}
	return nil
}

// Configured returns the devices that gres.conf gives the node.
func (a *Allocations) Configured() ([]GresDevice, error) {
	path, err := a.GresConf()
	if err != nil {
		return nil, err
	}
	return ReadGresConf(path, a.Node, a.Resource)
}

func hasNode(devices []GresDevice, node string) bool {
	return slices.ContainsFunc(devices, func(device GresDevice) bool { return slices.Contains(device.Files, node) })
}

// NoteRepair lets the health check resume a node that we drained because the reset of this IPU had failed. Otherwise
// such a drain waits for an administrator.
func (d *Drainer) NoteRepair(ctx context.Context, address driver.Address) {
	unlock, _ := d.lock(ctx)
	defer unlock()
	record := d.load()
	failedReset := regexp.MustCompile(`^gc-reset: IPU \d+ \(` + regexp.QuoteMeta(string(address)) + `\) `)
	if record.Finding == "" && failedReset.MatchString(record.Reason) {
		d.save(drainRecord{Cause: Cause{Reason: record.Reason, Finding: devicemgr.Drained, Address: address}})
	}
}
