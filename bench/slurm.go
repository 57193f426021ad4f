package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/gctools/test/hosttree"
)

// benchSlurm times the real launchers for a job with two IPUs. scontrol and the SDK's tools are stand-ins that answer
// at once, and their time is counted as ours.
func benchSlurm(b *bench) {
	const measure = "Slurm's prolog, task prolog and epilog, "
	const twoIPUs = "ipu:2(IDX:0-1)"
	host := hosttree.Write(b.dir(), hosttree.Options{IPUs: 16, Processes: 300, Others: 200})
	reportLimit(measure+"a job without IPUs", milliseconds(b.timeSlurmJob(host, "", "")), 50)
	reportLimit(measure+"no SDK", milliseconds(b.timeSlurmJob(host, twoIPUs, "")), 50)
	reportLimit(measure+"with a reset among 300 processes", milliseconds(b.timeSlurmJob(host, twoIPUs, host.SDK.Dir)), 50)
}

func (b *bench) timeSlurmJob(host *hosttree.Host, gres, sdk string) time.Duration {
	dir := b.dir()
	scontrol := "#!/bin/sh\necho 'JobId=7 JobName=x\n     Nodes=n1 CPU_IDs=0 Mem=0 GRES=" + gres + "'\n"
	check(os.WriteFile(filepath.Join(dir, "scontrol"), []byte(scontrol), 0o755))
	check(os.WriteFile(filepath.Join(dir, "gres.conf"), fmt.Appendf(nil, "Name=ipu File=/dev/ipu[0-%d]\n", len(host.IPUs)-1), 0o644))
	env := map[string]string{
		"SLURM_JOB_ID": "7", "SLURMD_NODENAME": "n1", "SLURM_CONF": dir + "/slurm.conf", "SCONTROL": dir + "/scontrol",
		"JOBS_DIR": dir + "/jobs", "GCTOOLS_BIN": b.bin, "GC_ROOT": host.Root, "GC_STATE_DIR": dir, "GC_SDK_BIN": sdk,
	}
	for name, value := range env {
		check(os.Setenv(name, value))
		defer os.Unsetenv(name)
	}
	times := timeCommands(21,
		[]string{"deploy/slurm/prolog.sh"}, []string{"deploy/slurm/task-prolog.sh"}, []string{"deploy/slurm/epilog.sh"})
	return times[0] + times[1] + times[2]
}
