package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v3/host"

	"example.com/gctools/driver"
	"example.com/gctools/internal/hostproc"
)

// A holderRecord is the content of a holder file.
type holderRecord struct {
	driver.Holder
	Host string `json:"host,omitempty"` // set if it plays a process of another host
}

// Holders returns the made-up jobs, and the processes that are really attached.
func (b *Backend) Holders(ctx context.Context, _ driver.Search) (map[driver.Address]driver.Usage, error) {
	if b.IsPod() {
		return b.reportedUsage(ctx), nil
	}
	usage := make(map[driver.Address]driver.Usage, len(b.units))
	for _, u := range b.units {
		usage[u.Address] = b.usage(ctx, u)
	}
	return usage, nil
}

func (b *Backend) usage(ctx context.Context, u *unit) driver.Usage {
	if u.job != nil {
		return holderRecord{u.madeUpHolder(time.Now()), u.job.Host}.usage()
	}
	held, err := b.isHeld(u)
	if err == nil && !held {
		return driver.Usage{Use: driver.Idle}
	}
	var content []byte
	var record holderRecord
	if err == nil {
		content, err = os.ReadFile(b.file(u, holderFile))
	}
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	if err != nil {
		return driver.Usage{Use: driver.Unknown, Reason: driver.Printable("its holder cannot be read: " + err.Error())}
	}
	hostproc.Measure(ctx, &record.Holder)
	return record.usage()
}

// usage says of another host's process only what the SDK would.
func (r holderRecord) usage() driver.Usage {
	holder := r.Printable()
	if r.Host != "" {
		holder = driver.Holder{PID: holder.PID, User: holder.User, Command: holder.Command, Started: holder.Started, Foreign: true}
	}
	return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{holder}, AttachedFrom: driver.Printable(r.Host)}
}

// isHeld tests the lock on the holder file. It never touches the attach lock, so that it cannot make an attach fail.
func (b *Backend) isHeld(u *unit) (bool, error) {
	probe := flock.New(b.file(u, holderFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && !free, err
}

func thisProcess() driver.Holder {
	holder := driver.Holder{
		PID: os.Getpid(), User: strconv.Itoa(os.Getuid()), Command: filepath.Base(os.Args[0]),
		Started: processStart, SlurmJob: os.Getenv("SLURM_JOB_ID"),
	}
	if current, err := user.Current(); err == nil {
		holder.User = current.Username
	}
	return holder
}

var processStart = time.Now()

// bootTime gives made-up jobs a start that all processes agree on. gopsutil's answer varies by a second.
var bootTime = sync.OnceValue(func() time.Time {
	seconds, _ := host.BootTime()
	return time.Unix(int64(seconds), 0).Truncate(time.Minute).UTC()
})

func (u *unit) madeUpHolder(now time.Time) driver.Holder {
	job := u.job
	started := bootTime().Add(-job.Age)
	return driver.Holder{
		PID: u.jobPID, Foreign: true, Started: started,
		User: cmp.Or(job.User, "ml"), Command: cmp.Or(job.Command, "python3"),
		SlurmJob: job.SlurmJob, Container: job.Container,
		PodUID: job.PodUID, PodNamespace: job.PodNamespace, PodName: job.PodName,
		CPUSeconds:  rounded(now.Sub(started).Seconds()*job.load(), 100),
		MemoryBytes: new(uint64(len(job.Devices)) * 3 << 30),
	}
}
