package history

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"strconv"
	"time"

	"example.com/gctools/telemetry/accounting"
)

// figures are the parts of a job record that a Usage is made from.
type figures struct {
	job                     uint64 // the same for the records of one job
	inBoot                  int64  // counted, in milliseconds since the boot where that is known
	started, counted, ended int64  // in Unix milliseconds; the other figures count from counted
	ipuSeconds              float64
	measuredIPUSeconds      float64
	joules, allocated, busy float64 // NaN if not known
}

// reusableName is the bit of figures.job that marks a Slurm job, whose number a later job may have. That number is
// then in the upper half.
const reusableName = 1

func figuresOf(job *accounting.Job) figures {
	hash := fnv.New64a()
	name := cmp.Or(job.SlurmJob, job.PodUID, job.Container)
	switch {
	case name != "":
		fmt.Fprint(hash, job.Boot.ID, job.Kind, name)
	case job.ProcessStartSeconds > 0:
		fmt.Fprint(hash, job.Host, job.Boot.ID, job.PIDs, job.ProcessStartSeconds)
	case !job.ProcessStarted.IsZero():
		fmt.Fprint(hash, job.PIDs, job.ProcessStarted.Unix(), job.AttachedFrom)
	default:
		fmt.Fprint(hash, job.ID)
	}
	f := figures{
		job:     hash.Sum64() &^ reusableName,
		started: job.Started.UnixMilli(), counted: job.FirstCounted().UnixMilli(), ended: job.LastCounted().UnixMilli(),
		ipuSeconds: job.IPUSeconds, measuredIPUSeconds: job.MeasuredIPUSeconds,
		joules: orNaN(job.EnergyJoules), allocated: orNaN(job.AllocatedIPUSeconds), busy: orNaN(job.Busy()),
	}
	if job.SlurmJob != "" {
		f.job = uint64(slurmNumber(string(job.SlurmJob)))<<32 | f.job>>32 | reusableName
	}
	f.inBoot = f.counted
	if job.Boot.ID != "" {
		f.inBoot = int64(job.Boot.Seconds * 1000)
	}
	return f
}

// slurmNumber returns the number of a Slurm job, or a hash of its opaque id.
func slurmNumber(name string) uint32 {
	if number, err := strconv.ParseUint(name, 10, 32); err == nil {
		return uint32(number)
	}
	return hashName(name)
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

func (f *figures) overlap(p Period) bool {
	return p.Overlaps(time.UnixMilli(f.started), time.UnixMilli(f.ended))
}

// shareIn returns the share of the job's counted time that lies in a period which the job overlaps.
func (f *figures) shareIn(p Period) float64 {
	if f.ended <= f.counted {
		return 1
	}
	from := f.counted
	if !p.From.IsZero() {
		from = max(from, p.From.UnixMilli())
	}
	to := f.ended
	if !p.To.IsZero() {
		to = min(to, p.To.UnixMilli())
	}
	return float64(max(to-from, 0)) / float64(f.ended-f.counted)
}
