package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/gctools/test/hosttree"
)

// otherFunctions is how many PCI functions a host has besides its IPUs and their bridges.
const otherFunctions = 200

// hwmonHost returns a host whose sensors the peers can read too. Sections share it: do not change it.
func (b *bench) hwmonHost(ipus, processes int) *hosttree.Host {
	return b.sharedHost(hosttree.Options{Simple: true, Hwmon: true, IPUs: ipus, Processes: processes})
}

// realHost returns a host with an SDK and no hwmon. Sections share it: do not change it.
func (b *bench) realHost(ipus, processes int) *hosttree.Host {
	return b.sharedHost(hosttree.Options{IPUs: ipus, Processes: processes})
}

func (b *bench) sharedHost(options hosttree.Options) *hosttree.Host {
	if b.hosts[options] == nil {
		b.hosts[options] = b.newHost(options)
	}
	return b.hosts[options]
}

// newHost returns a host on which a job holds every second IPU, and the driver counts the references to them.
func (b *bench) newHost(options hosttree.Options) *hosttree.Host {
	options.Others = otherFunctions
	host := hosttree.Write(b.dir(), options)
	host.CountReferences()
	for id := 0; id < options.IPUs; id += 2 {
		host.IPUs[id].Hold(hosttree.Process{PID: 5000 + id, Cgroup: "/slurmstepd.scope/job_77/step_0"})
	}
	if host.SDK != nil {
		setInventoryDelay(host, "")
	}
	return host
}

// uncountedHost returns a real host of 16 IPUs and 10,000 processes, whose driver keeps no reference count.
func (b *bench) uncountedHost() *hosttree.Host {
	host := b.newHost(hosttree.Options{IPUs: 16, Processes: 10_000})
	check(os.Remove(filepath.Join(host.Root, hosttree.ReferenceCount)))
	return host
}

// idleHost returns a new real host with C2 cards and no jobs.
func (b *bench) idleHost(ipus int) *hosttree.Host {
	return hosttree.Write(b.dir(), hosttree.Options{Board: "C2", IPUs: ipus, Others: otherFunctions})
}

// hostFlags point a command at a host.
func hostFlags(host *hosttree.Host) []string {
	if host.SDK == nil {
		return []string{"--root", host.Root}
	}
	return []string{"--root", host.Root, "--sdk-bin", host.SDK.Dir}
}

// setInventoryDelay makes gc-inventory note who calls it, and then run a shell command such as "sleep 3;".
func setInventoryDelay(host *hosttree.Host, delay string) {
	host.SDK.SetTool("gc-inventory", `echo $PPID >>"${0%/*}/callers";`+delay+` cat "${0%/*}/inventory.json"`)
}

// sdkCalls counts the calls of gc-inventory so far, by the processes that isCaller accepts.
func sdkCalls(host *hosttree.Host, isCaller func(pid string) bool) int {
	callers, err := os.ReadFile(filepath.Join(host.SDK.Dir, "callers"))
	if os.IsNotExist(err) {
		return 0
	}
	check(err)
	return len(slices.DeleteFunc(strings.Fields(string(callers)), func(pid string) bool { return !isCaller(pid) }))
}

// sdkCallTime returns the processor time of one call of gc-inventory.
func sdkCallTime(host *hosttree.Host) time.Duration {
	var times []time.Duration
	for range 11 {
		cmd := prepare([]string{filepath.Join(host.SDK.Dir, "gc-inventory")})
		check(cmd.Run())
		times = append(times, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	return median(times)
}

// findHolders returns the find command that lists the processes that have an IPU open.
func findHolders(host *hosttree.Host) []string {
	folders, err := filepath.Glob(host.Root + "/proc/*/fd") // as the shell would, and outside the timing
	check(err)
	return slices.Concat([]string{"find"}, folders, []string{"-lname", "/dev/ipu*"})
}
