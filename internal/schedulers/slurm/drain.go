package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
	lockRetry = 20 * time.Millisecond
)

// lockWait is a variable for the tests.
var lockWait = 30 * time.Second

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

// A drainRecord is the drain that we last asked for.
type drainRecord struct {
	Cause
	// HealthyFrom is the first of an unbroken run of healthy checks.
	HealthyFrom Moment `json:"healthy_from,omitzero"`
	// Unsent is the reason of a failed reset that the controller has not heard of. No check would find it again.
	Unsent string `json:"unsent,omitempty"`
}

// owns reports whether the node still has the reason that we gave.
func (r drainRecord) owns(node Node) bool {
	if r.Reason == "" {
		return false
	}
	// At a second reboot, old versions of Slurm replace a reason to which they have appended these words before.
	// Had someone else given that reason, the check at the first reboot would have dropped the record.
	return node.Reason == r.Reason || node.givenReason() == r.Reason || node.givenReason() == "reboot issued"
}

// Drain takes the node out of service, unless it is out already and will stay so.
func (d *Drainer) Drain(ctx context.Context, cause Cause) error {
	unlock, contended := d.lock(ctx)
	defer unlock()
	record := d.interruptHealthyRun()
	if record.Unsent != "" {
		cause = Cause{Reason: record.Unsent}
	}
	if cause.Finding == "" {
		record.Unsent = cause.Reason
		d.save(record)
	}
	node, err := d.Scontrol.Node(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since its state is not known (%w), despite %s", d.Node, err, cause.Reason)
	}
	ours := record.owns(node)
	switch {
	case contended && node.staysDrained():
		// The lock's holder may be changing the reason. A node and a record that differ would end our claim to the drain.
		d.Log("%s is %s, and is left to another of our scripts; %s", d.Node, node.State, cause.Reason)
		return nil
	case ours && node.staysDrained() && (record.isSameAs(cause) || record.Finding == ""):
		// The reason of a failed reset stays, so there is no resume.
		d.save(drainRecord{Cause: record.Cause})
		return nil
	case !node.allowsDrain() || node.staysDrained() && !ours:
		d.Log("%s is %s, and keeps its reason; %s", d.Node, node.State, cause.Reason)
		return d.standBack(record, node, cause)
	case ours || node.reasonMayBeReplaced():
		return d.drainAsOurs(ctx, node, drainRecord{Cause: cause, Unsent: record.Unsent})
	}
	return d.drainUnderItsReason(ctx, node, cause)
}

// standBack brings the record up to date for a node that is out of service by someone else's doing.
func (d *Drainer) standBack(record drainRecord, node Node, cause Cause) error {
	if !record.owns(node) {
		return d.forget()
	}
	if cause.Finding == "" { // The reason is still ours, but may no longer lead to a resume.
		d.save(drainRecord{Cause: Cause{Reason: record.Reason}})
	}
	return nil
}

// drainAsOurs saves the record first, because an update may take effect even if its answer is lost.
func (d *Drainer) drainAsOurs(ctx context.Context, node Node, record drainRecord) error {
	d.save(record)
	err := d.setDrain(ctx, node, record.Reason)
	if err != nil {
		return fmt.Errorf("%s could not be drained (%w), despite %s", d.Node, err, record.Reason)
	}
	d.Log("drained %s: %s", d.Node, record.Reason)
	if record.Unsent != "" {
		d.save(drainRecord{Cause: record.Cause})
	}
	return nil
}

// drainUnderItsReason stops jobs from starting on a node that shows someone else's reason. That may be the reason
// for a reboot, or one that Slurm kept after a resume. The reason stays, so the drain is not ours to end.
func (d *Drainer) drainUnderItsReason(ctx context.Context, node Node, cause Cause) error {
	err := d.setDrain(ctx, node, node.Reason)
	if err != nil {
		return fmt.Errorf("%s could not be drained (%w), despite %s", d.Node, err, cause.Reason)
	}
	d.Log("drained %s, which keeps its reason and needs an administrator to resume it: %s", d.Node, cause.Reason)
	return d.forget()
}

func (d *Drainer) setDrain(ctx context.Context, node Node, reason string) error {
	if node.bootEndsDrain() {
		// Only a resume makes the controller forget the reboot's next state. It starts no job meanwhile, because
		// the node counts as not responding until it has registered.
		if err := d.Scontrol.resume(ctx, d.Node); err != nil {
			return err
		}
	}
	return d.Scontrol.drain(ctx, d.Node, reason)
}

// Never is the time after which a node is resumed, if only an administrator may do so.
const Never time.Duration = math.MaxInt64

// Healthy notes a check that found no cause on the host. It resumes a node that we drained for a finding, once every
// check for the given time has shown that finding to be gone, and the cards' record has no fault in that time.
func (d *Drainer) Healthy(ctx context.Context, host *devicemgr.Host, now Moment, resumeAfter time.Duration) error {
	record := d.load()
	if record.Unsent != "" {
		return d.Drain(ctx, Cause{Reason: record.Unsent})
	}
	if record.Finding == "" { // This is the usual case, in which the controller is not asked.
		return nil
	}
	if !record.isSeenGone(host) {
		d.NotSeen(ctx)
		return nil
	}
	unlock, contended := d.lock(ctx)
	defer unlock()
	if contended { // A resume can wait for the next check.
		return nil
	}
	record = d.load()
	if record.Finding == "" || record.Unsent != "" { // A reset has failed meanwhile.
		return nil
	}
	node, err := d.Scontrol.Node(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since its state is not known: %w", d.Node, err)
	}
	if !record.owns(node) {
		return d.forget()
	}
	healthyFor, known := now.since(record.HealthyFrom)
	if !known {
		record.HealthyFrom = now
		d.save(record)
	}
	faultlessFor := timeSinceLastFault(host)
	if !record.mayEnd(healthyFor, faultlessFor, resumeAfter) || !node.staysDrained() {
		return nil
	}
	if !node.onlyDrained() {
		d.Log("%s is healthy again, but is not resumed while it is %s", d.Node, node.State)
		return nil
	}
	err = d.Scontrol.resume(ctx, d.Node)
	if err != nil {
		return fmt.Errorf("%s could not be resumed: %w", d.Node, err)
	}
	d.Log("resumed %s, which has been healthy for %v after %s",
		d.Node, min(healthyFor, faultlessFor).Round(time.Second), record.Reason)
	d.save(drainRecord{Cause: Cause{Reason: record.Reason}}) // Slurm may keep the reason, which is then still ours.
	return nil
}

// mayEnd reports whether a cause has been gone for long enough, by our own checks and by the cards' record.
func (c Cause) mayEnd(healthyFor, faultlessFor, resumeAfter time.Duration) bool {
	switch {
	case resumeAfter == Never:
		return false
	case c.Finding == heldOutside: // Unlike a fault, a holder does not come and go.
		return true
	case c.Finding == devicemgr.Drained: // Nor does a drain.
		return faultlessFor >= resumeAfter
	}
	return min(healthyFor, faultlessFor) >= resumeAfter
}

// timeSinceLastFault knows of faults that came and went between two checks. It returns Never if there was none lately.
func timeSinceLastFault(host *devicemgr.Host) time.Duration {
	passed := Never
	for i := range host.Devices {
		if last := host.Devices[i].LastFault; !last.IsZero() {
			passed = min(passed, max(time.Since(last), 0))
		}
	}
	return passed
}

// NotSeen notes a check that could not tell whether the node is healthy. The wait for a resume starts again.
func (d *Drainer) NotSeen(ctx context.Context) {
	if d.load().HealthyFrom == (Moment{}) {
		return
	}
	unlock, _ := d.lock(ctx)
	defer unlock()
	d.interruptHealthyRun()
}

func (d *Drainer) interruptHealthyRun() drainRecord {
	record := d.load()
	if record.HealthyFrom != (Moment{}) {
		record.HealthyFrom = Moment{}
		d.save(record)
	}
	return record
}

// lock keeps a health check and the epilogs of several jobs apart. A drain matters more than the lock, so a folder
// that cannot be written, or a holder that hangs, does not stop it. It is contended if another process still has it.
func (d *Drainer) lock(ctx context.Context) (unlock func(), contended bool) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	_ = statedir.Make(d.StateDir) // save reports a folder that is missing.
	lock := flock.New(filepath.Join(d.StateDir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDONLY|statedir.Wary))
	_, err := lock.TryLockContext(ctx, lockRetry)
	return func() { _ = lock.Close() }, errors.Is(err, context.DeadlineExceeded)
}

// load returns the zero record if the file is missing or damaged, or another user wrote it. Then no drain is ours.
func (d *Drainer) load() drainRecord {
	file, err := statedir.Open(filepath.Join(d.StateDir, drainFile), os.O_RDONLY)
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
