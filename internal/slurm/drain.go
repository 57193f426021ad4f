package slurm

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/statedir"
)

const (
	drainFile = "slurm-drain.json"
	lockFile  = "slurm-drain.lock"
	lockWait  = 30 * time.Second
	lockRetry = 20 * time.Millisecond

	// readOwnFile follows no link and waits on no pipe, since operators may write in the state folder too.
	readOwnFile = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
)

// A Drainer drains and resumes one node. It changes nothing if the node's state cannot be read, and never replaces a
// reason that someone else gave.
type Drainer struct {
	Scontrol Scontrol
	Node     string
	// StateDir holds the record of our own drain. It must outlast a reboot, which is the remedy for many findings.
	StateDir string
	// Log is told of each change, and of each change that is not made.
	Log func(format string, args ...any)
}

// A drainRecord is the drain that we last asked for. The drain is still ours while the node has exactly that reason.
type drainRecord struct {
	Cause
	// HealthySince is the time of the first of an unbroken run of healthy checks.
	HealthySince time.Time `json:"healthy_since,omitzero"`
}

func (r drainRecord) owns(node Node) bool { return r.Reason != "" && r.Reason == node.Reason }

// Drain takes the node out of service, unless it is out already.
func (d *Drainer) Drain(ctx context.Context, cause Cause) error {
	defer d.lock(ctx)()
	record := d.interruptHealthyRun()
	node, err := d.Scontrol.Node(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since its state is not known (%w), despite %s", d.Node, err, cause.Reason)
	}
	ours := record.owns(node) && node.onlyDrained()
	sameFinding := record.Finding == cause.Finding && record.Address == cause.Address
	if ours && (sameFinding || record.Finding == "") { // The reason of a failed reset stays, so there is no resume.
		return nil
	}
	othersReason := node.Reason != "" && !record.owns(node)
	if othersReason && node.reasonIsLeftOver() {
		return d.drainUnderItsReason(ctx, node, cause)
	}
	if othersReason || !ours && !node.inService() {
		if record.owns(node) && cause.Finding == "" { // The reason is still ours, but may no longer lead to a resume.
			d.save(drainRecord{Cause: Cause{Reason: record.Reason}})
		}
		d.Log("%s is %s, and keeps its reason; %s", d.Node, node.State, cause.Reason)
		return nil
	}
	// The record comes first, because an update may take effect even if its answer is lost.
	d.save(drainRecord{Cause: cause})
	err = d.Scontrol.drain(ctx, d.Node, cause.Reason)
	if err != nil {
		return fmt.Errorf("%s could not be drained (%w), despite %s", d.Node, err, cause.Reason)
	}
	d.Log("drained %s: %s", d.Node, cause.Reason)
	return nil
}

// drainUnderItsReason stops jobs from starting on a node that still shows someone else's reason. The reason stays, so
// the drain is not ours to end.
func (d *Drainer) drainUnderItsReason(ctx context.Context, node Node, cause Cause) error {
	err := d.Scontrol.drain(ctx, d.Node, node.Reason)
	if err != nil {
		return fmt.Errorf("%s could not be drained (%w), despite %s", d.Node, err, cause.Reason)
	}
	d.Log("drained %s, which keeps its reason and needs an administrator to resume it: %s", d.Node, cause.Reason)
	return nil
}

// Healthy notes a check that found no cause on the host. It resumes a node that we drained for a finding, once every
// check for the given time has shown that finding to be gone.
func (d *Drainer) Healthy(ctx context.Context, host *devicemgr.Host, now time.Time, resumeAfter time.Duration) error {
	cause := d.load().Cause
	if cause.Finding == "" { // This is the usual case, in which the controller is not asked.
		return nil
	}
	if !cause.wouldShow(host) {
		d.NotSeen(ctx)
		return nil
	}
	defer d.lock(ctx)()
	record := d.load()
	node, err := d.Scontrol.Node(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since its state is not known: %w", d.Node, err)
	}
	if !record.owns(node) {
		return d.forget()
	}
	if record.HealthySince.IsZero() || record.HealthySince.After(now) {
		record.HealthySince = now
		d.save(record)
	}
	healthyFor := now.Sub(record.HealthySince)
	if record.Finding == "" || healthyFor < resumeAfter || !node.onlyDrained() {
		return nil
	}
	err = d.Scontrol.resume(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s could not be resumed: %w", d.Node, err)
	}
	d.Log("resumed %s, which has been healthy for %v after %s", d.Node, healthyFor.Round(time.Second), record.Reason)
	d.save(drainRecord{Cause: Cause{Reason: record.Reason}}) // Slurm may keep the reason, which is then still ours.
	return nil
}

// NotSeen notes a check that could not tell whether the node is healthy. The wait for a resume starts again.
func (d *Drainer) NotSeen(ctx context.Context) {
	if d.load().HealthySince.IsZero() {
		return
	}
	defer d.lock(ctx)()
	d.interruptHealthyRun()
}

func (d *Drainer) interruptHealthyRun() drainRecord {
	record := d.load()
	if !record.HealthySince.IsZero() {
		record.HealthySince = time.Time{}
		d.save(record)
	}
	return record
}

// lock keeps a health check and the epilogs of several jobs apart. A drain matters more than the lock, so a folder
// that cannot be written, or a holder that hangs, does not stop it.
func (d *Drainer) lock(ctx context.Context) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	_ = statedir.Make(d.StateDir) // save reports a folder that is missing.
	lock := flock.New(filepath.Join(d.StateDir, lockFile), flock.SetFlag(os.O_CREATE|readOwnFile))
	_, _ = lock.TryLockContext(ctx, lockRetry)
	return func() { _ = lock.Close() }
}

// load returns the zero record if the file is missing or damaged, or another user wrote it. Then no drain is ours.
func (d *Drainer) load() drainRecord {
	file, err := os.OpenFile(filepath.Join(d.StateDir, drainFile), readOwnFile, 0)
	if err != nil {
		return drainRecord{}
	}
	defer file.Close()
	var status unix.Stat_t
	if unix.Fstat(int(file.Fd()), &status) != nil || int(status.Uid) != os.Geteuid() {
		return drainRecord{}
	}
	var record drainRecord
	if json.NewDecoder(file).Decode(&record) != nil {
		return drainRecord{}
	}
	return record
}

func (d *Drainer) save(record drainRecord) {
	text, err := json.Marshal(record)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(d.StateDir, drainFile), append(text, '\n'), 0o644,
			renameio.WithTempDir(d.StateDir), renameio.WithStaticPermissions(0o644))
	}
	if err != nil {
		d.Log("the drain cannot be recorded, so %s will not be resumed automatically: %v", d.Node, err)
		_ = d.forget() // An older record could allow a resume. If this fails too, there is nothing left to try.
	}
}

func (d *Drainer) forget() error {
	return ignoreMissing(os.Remove(filepath.Join(d.StateDir, drainFile)))
}
