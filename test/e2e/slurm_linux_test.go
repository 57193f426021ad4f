package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/gctools/test/hosttree"
)

const jobsUser, otherUser = 1200, 1201

// slurmScontrol gives every job the first IPU, and logs each call.
const slurmScontrol = `#!/bin/sh
echo "$*" >>calls
case $* in
"--details show job "*) printf 'JobId=%s JobName=x\n     Nodes=n1 CPU_IDs=0 Mem=0 GRES=ipu:1(IDX:0)\n' "$4" ;;
"show node n1") echo "   State=IDLE" ;;
esac
`

// A slurmNode runs commands for job 4711 as several users, under a umask that would close every file.
type slurmNode struct {
	t    *testing.T
	dir  string
	host *hosttree.Host
}

func newSlurmNode(t *testing.T, procOptions string) slurmNode {
	if os.Getuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	n := slurmNode{t: t, dir: t.TempDir()}
	n.host = hosttree.Write(n.dir+"/root", hosttree.Options{IPUs: 2})
	n.host.WaitForSDK()
	n.host.Put("proc/mounts", "proc /proc proc "+procOptions+" 0 0")
	if err := os.WriteFile(n.dir+"/scontrol", []byte(slurmScontrol), 0o755); err != nil {
		t.Fatal(err)
	}
	n.run(0, `chmod 755 `+filepath.Dir(n.dir)+` . scontrol; install -m755 "$(command -v gc-slurm)" .
		mkdir -m755 run; : >calls; chmod 666 calls; ./gc-slurm gres >gres.conf; chmod 644 gres.conf`)
	return n
}

// run returns what a shell script prints on stdout.
func (n slurmNode) run(uid uint32, script string) string {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), "sh", "-ec", "umask 077; "+script)
	cmd.Dir = n.dir
	cmd.Env = append(os.Environ(), "GC_ROOT="+n.host.Root, "GC_SDK_BIN="+n.host.SDK.Dir, "GC_STATE_DIR="+n.dir+"/state",
		"SLURMD_NODENAME=n1", "SLURM_JOB_ID=4711", fmt.Sprint("SLURM_JOB_UID=", jobsUser),
		"JOBS_DIR=run/jobs", "SCONTROL=./scontrol", "GRES_CONF=gres.conf", "GCTOOLS_BIN=", "RESET_FLAGS=--wait=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: jobsUser}}
	cmd.Stderr = n.t.Output()
	output, err := cmd.Output()
	if err != nil {
		n.t.Fatalf("%s: %v", script, err)
	}
	return strings.TrimSpace(string(output))
}

func (n slurmNode) expect(uid uint32, script, want string) {
	n.t.Helper()
	if got := n.run(uid, script); got != want {
		n.t.Errorf("%s, as user %d, printed %q; want %q", script, uid, got, want)
	}
}

func (n slurmNode) expectTaskGetsItsIPU() {
	n.t.Helper()
	n.expect(jobsUser, "./gc-slurm task-prolog", "export GC_IPUS="+string(n.host.IPUs[0].Address))
}

func TestSlurmNotesAreReadableWhateverTheUmask(t *testing.T) {
	n := newSlurmNode(t, "rw")
	n.run(0, "./gc-slurm prolog; rm scontrol")
	n.expectTaskGetsItsIPU()
}

func TestSlurmShowsNoJobToOthersWhereProcHidesThem(t *testing.T) {
	n := newSlurmNode(t, "rw,hidepid=invisible")
	n.run(0, "mkdir -m755 run/jobs; ./gc-slurm prolog")
	n.expectTaskGetsItsIPU()
	n.expect(0, "wc -l <calls", "1")

	// The two users share a group.
	const find = `find run state -name '*4711*' -print 2>/dev/null || true; ls run/jobs/4711 run/jobs/user-1200/4711 || true`
	n.expect(otherUser, find, "")
	n.expect(otherUser, "./gc-slurm task-prolog", "")
	n.expect(jobsUser, "note=run/jobs/user-1200/4711; rm -f $note || chmod 666 $note || echo refused", "refused")

	n.host.IPUs[0].Hold(hosttree.Process{PID: 4242, Command: "secret", Cgroup: "/slurmstepd.scope/job_4711/step_0"})
	n.expect(0, `GCTOOLS_BIN=$(dirname "$(command -v gc-reset)") ./gc-slurm epilog 2>&1 | grep -c secret`, "1")
	n.expect(0, "grep -o 'Reason=.*' calls", fmt.Sprintf(
		"Reason=gc-reset: IPU 0 (%s) was not reset; see journalctl -t gc-slurm", n.host.IPUs[0].Address))
	n.expect(0, "grep -rlE 'secret|4242|4711' run state/slurm-* || true; find run -name 4711", "")

	n.host.IPUs[1].Report("ipu error state", "stopped in secret")
	n.expect(0, "./gc-slurm health-check; grep -c 'Reason=.*device-error' calls", "1")
	n.expect(0, "grep -rl secret calls state/slurm-* || true", "")
}

// makePackagedStateDir makes the state folder as the packages do. The exporter's user is only in its group.
func (n slurmNode) makePackagedStateDir() (asExporter string) {
	n.run(0, "install -d -m 2775 -g 1300 state")
	return "setpriv --reuid 1300 --regid 1300 --clear-groups "
}

func TestSlurmAllocationsCannotBeForged(t *testing.T) {
	n := newSlurmNode(t, "rw")
	asExporter := n.makePackagedStateDir()
	n.run(0, "./gc-slurm prolog")
	n.expect(otherUser, "grep -l 4711 state/allocations/* | wc -l", "1")
	n.expect(jobsUser, `cd state/allocations; touch forged.ended || rm -f *.running || echo >>"$(ls)" || echo refused`, "refused")
	n.expect(0, asExporter+"sh -c 'rm state/allocations/*'; ls state/allocations", "")
}

func TestSlurmAllocationsArePrivateWhereProcHidesProcesses(t *testing.T) {
	n := newSlurmNode(t, "rw")
	asExporter := n.makePackagedStateDir()
	n.run(0, `install -m755 "$(command -v gc-info)" .; ./gc-slurm prolog`)
	n.expect(otherUser, "./gc-info --json | grep -c '\"slurm_job\": \"4711'", "1")

	// Until the next script closes the folder, the commands keep the names back.
	n.host.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	const showsJob = `./gc-info --json | grep -oE '"allocations"|"4711"' | xargs`
	n.expect(otherUser, showsJob, "allocations")
	n.expect(jobsUser, showsJob, "allocations 4711")

	n.run(0, "./gc-slurm health-check")
	n.expect(otherUser, "ls state/allocations || echo refused", "refused")
	n.expect(0, asExporter+"sh -c 'grep -l 4711 state/allocations/*.running | xargs rm -v' | wc -l", "1")
}

func TestSlurmTaskAsksTheControllerIfItsNoteIsClosed(t *testing.T) {
	n := newSlurmNode(t, "rw,hidepid=2")
	n.run(0, "./gc-slurm prolog; chmod 700 run/jobs/user-1200")
	n.expectTaskGetsItsIPU()
}
