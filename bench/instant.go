package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/gctools/test/hosttree"
)

// benchInstant times the commands beside an exporter, on a host whose SDK takes 3 s.
func benchInstant(b *bench) {
	host := hosttree.Write(b.dir(), hosttree.Options{IPUs: 16, Processes: 10_000, Others: 200})
	host.CountReferences()
	for id, ipu := range host.IPUs { // Only a held IPU has sensors, and startServer waits for all of them.
		ipu.Hold(hosttree.Process{PID: 5000 + id, Cgroup: "/slurmstepd.scope/job_77/step_0"})
	}
	callers := filepath.Join(host.SDK.Dir, "callers")
	host.SDK.SetTool("gc-inventory", `echo $PPID >>"${0%/*}/callers"; sleep 3; cat "${0%/*}/inventory.json"`)
	exporter := b.startExporter(host, nil, "--sdk-bin", host.SDK.Dir)
	defer exporter.stop()

	commands := [][]string{{"gc-info"}, {"gc-info", "--health"}, {"gc-monitor", "-j"}}
	var lines [][]string
	for _, command := range commands {
		line := b.command(command[0], command[1:]...)
		lines = append(lines, append(line, "--root", host.Root, "--sdk-bin", host.SDK.Dir))
	}
	times := timeCommands(31, append(lines, findHolders(host.Root))...)
	for i, command := range commands {
		measure := fmt.Sprintf("`%s` with an exporter, an SDK that takes 3 s, 10,000 processes", strings.Join(command, " "))
		reportRatio(measure, milliseconds(times[i]), "`find -lname`", milliseconds(times[len(commands)]), 0.1)
	}

	pids, err := os.ReadFile(callers)
	check(err)
	calls := 0.0
	for pid := range strings.FieldsSeq(string(pids)) {
		if pid != strconv.Itoa(exporter.cmd.Process.Pid) {
			calls++
		}
	}
	reportLimit("SDK tools that those commands ran", figure{calls, "calls"}, 0)
}

// findHolders returns the find command that lists the processes that have an IPU open.
func findHolders(root string) []string {
	folders, err := filepath.Glob(root + "/proc/*/fd") // as the shell would, and outside the timing
	check(err)
	return append(append([]string{"find"}, folders...), "-lname", "/dev/ipu*")
}
