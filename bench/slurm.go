package main

import (
	"fmt"
	"os"
	"path/filepath"

	"example.com/gctools/test/hosttree"
)

// benchSlurm times the real launchers for a job with two IPUs. scontrol and the SDK's tools are stand-ins that answer
// at once, and their time is counted as ours.
func benchSlurm(b *bench) {
	const twoIPUs = "ipu:2(IDX:0-1)"
	host := hosttree.Write(b.dir(), hosttree.Options{IPUs: 16, Processes: 300, Others: 200})
	b.report("A job without IPUs", b.timeSlurmJob(host, "", ""))
	b.report("Two IPUs, no SDK", b.timeSlurmJob(host, twoIPUs, ""))
	b.report("Two IPUs, with their reset", b.timeSlurmJob(host, twoIPUs, host.SDK.Dir))
}

func (b *bench) timeSlurmJob(host *hosttree.Host, gres, sdk string) figure {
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
	return figure{times[0].value + times[1].value + times[2].value, "ms"}
}
