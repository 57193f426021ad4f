package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/test/hosttree"
)

// A bench is what the sections share.
type bench struct {
	bin, scratch string
	trees        map[hosttree.Options]*hosttree.Host
}

// command returns the command line for one of the built gctools commands.
func (b *bench) command(name string, args ...string) []string {
	return append([]string{filepath.Join(b.bin, name)}, args...)
}

// dir returns a new empty folder.
func (b *bench) dir() string {
	dir, err := os.MkdirTemp(b.scratch, "")
	check(err)
	return dir
}

// tree returns a Linux host with hwmon sensors and 200 other PCI functions. Sections share it: do not change it.
func (b *bench) tree(ipus, processes int) *hosttree.Host {
	options := hosttree.Options{Simple: true, IPUs: ipus, Processes: processes, Others: 200, Hwmon: true}
	if b.trees[options] == nil {
		if b.trees == nil {
			b.trees = map[hosttree.Options]*hosttree.Host{}
		}
		host := hosttree.Write(b.dir(), options)
		host.CountReferences()
		for id := 0; id < ipus; id += 2 {
			host.IPUs[id].Hold(hosttree.Process{PID: 5000 + id, Cgroup: "/slurmstepd.scope/job_77/step_0"})
		}
		b.trees[options] = host
	}
	return b.trees[options]
}

// timeCommands returns each command's median wall time. They take turns, so that noise affects all of them equally.
// Any exit code but 0 is fatal.
func timeCommands(runs int, commands ...[]string) []time.Duration {
	times := make([][]time.Duration, len(commands))
	for run := range 1 + runs {
		for i, command := range commands {
			elapsed := timeCommand(command, 0)
			if run > 0 { // the first run only warms the caches
				times[i] = append(times[i], elapsed)
			}
		}
	}
	medians := make([]time.Duration, len(commands))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

// timeCommand runs a command once, with its output thrown away, and requires this exit code of it.
func timeCommand(command []string, wantCode int) time.Duration {
	cmd := exec.Command(command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState.ExitCode() != wantCode {
		check(fmt.Errorf("%.200s: %v, want exit code %d: %s", fmt.Sprint(command), err, wantCode, &stderr)) //nolint:errorlint // may be nil
	}
	return elapsed
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
