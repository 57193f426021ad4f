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

// Holders returns the made-up jobs, and the processes that are really attached.
func (b *Backend) Holders(ctx context.Context, _ driver.Search) (map[driver.Address]driver.Usage, error) {
	usage := make(map[driver.Address]driver.Usage, len(b.units))
	for _, u := range b.units {
		usage[u.Address] = b.usage(ctx, u)
	}
	return usage, nil
}

func (b *Backend) usage(ctx context.Context, u *unit) driver.Usage {
	if u.job != nil {
		return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{u.madeUpHolder(time.Now())}}
	}
	held, err := b.isHeld(u)
	if err == nil && !held {
		return driver.Usage{Use: driver.Idle}
	}
	var content []byte
	var holder driver.Holder
	if err == nil {
		content, err = os.ReadFile(b.file(u, holderFile))
	}
	if err == nil {
		err = json.Unmarshal(content, &holder)
	}
	if err != nil {
		return driver.Usage{Use: driver.Unknown, Reason: driver.Printable("its holder cannot be read: " + err.Error())}
	}
	hostproc.Measure(ctx, &holder)
	return driver.Usage{Use: driver.Busy, Holders: []driver.Holder{holder.Printable()}}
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
	}.Printable()
}
