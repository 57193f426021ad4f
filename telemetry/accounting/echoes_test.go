package accounting

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
)

// onPod is a host's record of a process that held one IPU at 100 W, from one second to another.
func onPod(host string, pid, from, to int) Job {
	start := time.Date(2027, 1, 2, 3, 0, from, 0, time.UTC)
	seconds := float64(to - from)
	job := Job{
		ID: fmt.Sprint(host, from), Host: host, Kind: Process, Started: start, ProcessStarted: start.Truncate(time.Hour),
		Ended: new(start.Add(time.Duration(to-from) * time.Second)), Devices: []driver.Address{"192.0.2.1:0"},
		DeviceIDs: []int{0}, Serials: []Text{"1"}, HeldSeconds: seconds, IPUSeconds: seconds, EnergyJoules: new(100 * seconds),
	}
	if pid != 0 {
		job.PIDs = []int{pid}
	}
	return job
}

func heldFrom(host Text, job Job) Job {
	job.Foreign = true
	job.AttachedFrom = host
	return job
}

func inSlurm(job Job) Job {
	job.Kind = SlurmJob
	job.SlurmJob = "7"
	return job
}

func TestEachUseOfAnIPUPODCountsOnce(t *testing.T) {
	own := inSlurm(onPod("b", 42, 0, 600))
	echo := heldFrom("b", onPod("a", 42, 50, 660))
	otherPod := heldFrom("b", onPod("a", 42, 0, 600))
	otherPod.Serials = []Text{"2"}
	card := func(host string) Job {
		job := inSlurm(onPod(host, 42, 0, 600))
		job.Devices = []driver.Address{"0000:20:00.0"}
		return job
	}
	for _, test := range []struct {
		name    string
		records []Job
		want    string
	}{
		{"a late echo", []Job{echo, own}, "[b] slurm 600s 60000J"},
		{"an echo with no pid", []Job{heldFrom("b.example", onPod("a", 0, 50, 660)), own}, "[b] slurm 600s 60000J"},
		{"one from a container's name", []Job{heldFrom("c0ffee", onPod("a", 0, 50, 660)), own}, "[b] slurm 600s 60000J"},
		{"one that came after its short job", []Job{heldFrom("b", onPod("a", 0, 50, 100)), onPod("b", 42, 0, 20)}, "[b] process 20s 2000J"},
		{"a host that is not asked", []Job{heldFrom("c", onPod("a", 42, 0, 600)), heldFrom("c", onPod("b", 42, 30, 620))},
			"[a] process 600s 60000J"},
		{"the next job", []Job{own, heldFrom("c", onPod("a", 43, 600, 630))}, "[b] slurm 600s 60000J; [a] process 30s 3000J"},
		{"the next job, with the same pid", []Job{own, heldFrom("c", onPod("a", 42, 600, 630))}, "[b] slurm 600s 60000J; [a] process 30s 3000J"},
		{"the next job, with no pid", []Job{own, heldFrom("c", onPod("a", 0, 600, 630))}, "[b] slurm 600s 60000J; [a] process 30s 3000J"},
		{"its own host missed the end", []Job{echo, inSlurm(onPod("b", 42, 0, 200))}, "[b] slurm 660s 66000J"},
		{"its own host missed the start", []Job{echo, inSlurm(onPod("b", 42, 400, 600))}, "[b] slurm 550s 55000J"},
		{"another IPU-POD", []Job{own, otherPod}, "[a] process 600s 60000J; [b] slurm 600s 60000J"},
		{"a job that holds it from two hosts", []Job{own, inSlurm(onPod("a", 9, 0, 600))}, "[a] slurm 600s 60000J"},
		{"cards", []Job{card("a"), card("b")}, "[a b] slurm 1200s 120000J"},
	} {
		var jobs []string
		for _, job := range JoinHosts(MergeJobs(WithoutEchoes(test.records))) {
			jobs = append(jobs, fmt.Sprintf("%v %s %gs %gJ", job.Hosts, job.Kind, job.IPUSeconds, *job.EnergyJoules))
		}
		if got := strings.Join(jobs, "; "); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestAnIPUThatAJobWasGivenOnTwoHostsCountsOnce(t *testing.T) {
	given := func(host string, addresses ...driver.Address) Job {
		job := inSlurm(onPod(host, 0, 0, 600))
		job.AllocatedDevices = addresses
		job.AllocatedIPUSeconds = new(600 * float64(len(addresses)))
		return job
	}
	records := []Job{given("a", "192.0.2.1:0"), given("b", "192.0.2.1:0", "192.0.2.1:1")}
	jobs := JoinHosts(MergeJobs(WithoutEchoes(records)))
	if len(jobs) != 1 || *jobs[0].AllocatedIPUSeconds != 1200 || len(jobs[0].AllocatedDevices) != 2 || len(jobs[0].Hosts) != 2 {
		t.Errorf("got %+v", jobs)
	}
}
