//go:build cluster && linux

package guest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

const (
	userID      = 1200
	syslogPath  = "/var/log/syslog"
	healthCheck = "/etc/slurm/gctools/health-check.sh"

	oneCheck     = "/run/one-check"     // While this folder exists, only the first health check runs.
	noController = "/run/no-controller" // While this file exists, the prolog has no scontrol.
)

func TestSlurm(t *testing.T) {
	configureSlurm(t)
	addScriptSwitches(t)
	stopSlurmd := startSlurm(t)
	vm.Await(t, `^idle none$`, nodeState)
	boot := func() {
		stopSlurmd()
		vm.Must(os.Mkdir(oneCheck, 0o755))
		stopSlurmd = startDaemon(t, "slurmd", "-D", "-N", hostName, "-b")
	}
	t.Run("a job without IPUs opens none", testJobWithoutIPUs)
	t.Run("jobs get linked pairs and hold them", testJobsGetLinkedPairs)
	t.Run("an array task's epilog resets only its IPU", testArrayEpilog)
	t.Run("on two nodes", func(t *testing.T) {
		side := startSideNode(t)
		t.Run("each component of srun gets its own IPUs", testHeterogeneousJob)
		t.Run("one command explains a job, and totals match Slurm's", func(t *testing.T) { testBooksOfTwoNodes(t, side) })
	})
	t.Run("a prolog without the controller skips no reset", testPrologWithoutController)
	t.Run("a holder outside Slurm requeues only that task", testHolderRequeues)
	t.Run("a fault drains the node until it recovers", testFaultDrains)
	t.Run("a fault at boot drains the node until it recovers", func(t *testing.T) { testReboots(t, boot) })
	t.Run("an administrator's reason survives", testReasonSurvives)
}

func testJobWithoutIPUs(t *testing.T) {
	job := probe(runAsUser(t, "srun", "/opt/test/probe", "/dev"))
	job.expectNodes(t, "opens", job.told(t, 0))
}

func testJobsGetLinkedPairs(t *testing.T) {
	given := map[string][]int{}
	for range 2 {
		id := submit(t, "--gres=ipu:2", "--output=/tmp/job-%j")
		given[id] = awaitJob(t, id, 2)
		expectLinked(t, given[id])
	}
	for id, ipus := range given {
		for _, ipu := range ipus {
			if holder := holderOf(t, ipu); holder.SlurmJob != id || holder.User != "ml" {
				t.Errorf("IPU %d is held by %+v, want job %s of ml", ipu, holder, id)
			}
		}
		cancelAndExpectResets(t, id, ipus)
	}
}

// The last task has the array's own id, for which scontrol prints every task. The comment imitates an allocation.
func testArrayEpilog(t *testing.T) {
	array := submit(t, "--array=0-1", "--gres=ipu:1", "--output=/tmp/job-%A_%a",
		"--comment=\n     Nodes="+hostName+" CPU_IDs=0 Mem=0 GRES=ipu:c600:8(IDX:0-7)")
	first := awaitJob(t, array+"_0", 1)
	last := awaitJob(t, array+"_1", 1)
	if slices.Equal(first, last) {
		t.Errorf("both tasks have IPU %v", first)
	}
	cancelAndExpectResets(t, array+"_1", last)
	vm.Find(t, nodeState(), `^mixed `)
	cancelAndExpectResets(t, array+"_0", first)
}

func testHeterogeneousJob(t *testing.T) {
	const script = `/opt/test/probe /dev >/tmp/component-$SLURM_PROCID`
	runAsUser(t, "srun", "--partition=side", "--gres=ipu:2", "sh", "-c", script,
		":", "--partition=all", "--gres=ipu:1", "sh", "-c", script)
	first := probe(read("/tmp/component-0"))
	first.told(t, 2)
	vm.Find(t, first.field(t, "opens"), `^ipu0 ipu1$`)
	second := probe(read("/tmp/component-1"))
	second.expectNodes(t, "opens", second.told(t, 1))
	vm.Await(t, `\A\z`, outputOf("squeue", "--noheader"))
}

func testPrologWithoutController(t *testing.T) {
	other := submit(t, "--gres=ipu:1", "--output=/tmp/job-%j")
	othersIPUs := awaitJob(t, other, 1)
	write(noController, "")
	id := submit(t, "--gres=ipu:1", "--output=/tmp/job-%j")
	awaitJob(t, id, 1)
	vm.Must(os.Remove(noController))

	var rest []int
	for _, ipu := range host.IPUs {
		if !slices.Contains(othersIPUs, ipu.ID) {
			rest = append(rest, ipu.ID)
		}
	}
	cancelAndExpectResets(t, id, rest)
	cancelAndExpectResets(t, other, othersIPUs)
}

// The array's last task has the array's own id, and gets the second IPU.
func testHolderRequeues(t *testing.T) {
	held := linkedPairs[0][1]
	holder := exec.Command("sh", "-c", `exec 3<>"$0"; exec sleep infinity`, host.IPUs[held].Node)
	vm.Must(holder.Start())
	defer holder.Process.Kill() //nolint:errcheck // It has ended already, unless the test failed.
	vm.Await(t, "^busy$", outputOf("gc-info", "--query=use", "--no-headers", "-d", strconv.Itoa(held)))

	array := submit(t, "--array=0-1", "--gres=ipu:1", "--output=/tmp/job-%A_%a")
	first := awaitJob(t, array+"_0", 1)
	vm.Await(t, `^drain.* held by sleep`, nodeState)
	stateOf := func(task string) func() string {
		return outputOf("squeue", "--noheader", "--format=%T %r", "--jobs="+array+task)
	}
	vm.Find(t, vm.Await(t, `^PENDING`, stateOf("_1")), `^PENDING (BeginTime|None|Resources|ReqNodeNotAvail|Nodes required)`)
	vm.Find(t, stateOf("_0")(), `^RUNNING`)
	if output := read("/tmp/job-" + array + "_1"); output != "" {
		t.Errorf("the job has started:\n%s", output)
	}

	// A job that cannot be requeued does not start either.
	vm.Run(t, "scancel", array+"_1")
	vm.Run(t, "scontrol", "update", "NodeName="+hostName, "State=RESUME")
	once := submit(t, "--no-requeue", "--gres=ipu:1", "--output=/tmp/job-%j")
	vm.Await(t, `^(FAILED|CANCELLED|NODE_FAIL|PENDING JobHeld|PENDING launch)`,
		outputOf("squeue", "--noheader", "--states=all", "--format=%T %r", "--jobs="+once))
	if output := read("/tmp/job-" + once); strings.Contains(output, "holding") {
		t.Errorf("the job has started:\n%s", output)
	}
	t.Log(nodeState())

	vm.Must(holder.Process.Kill())
	_ = holder.Wait() // It was killed.
	vm.Await(t, `^mixed `, nodeState)
	cancelAndExpectResets(t, array+"_0", first)
}

func testReboots(t *testing.T, boot func()) {
	// reboot returns the node's state and reason once it has registered, when only slurmd's first check has run.
	reboot := func(whileOff func(), request ...string) string {
		vm.Run(t, "scontrol", slices.Concat([]string{"reboot"}, request, []string{hostName})...)
		showNode := outputOf("scontrol", "show", "node", hostName)
		vm.Await(t, `State=DOWN.*REBOOT_ISSUED`, showNode)
		whileOff()
		boot()
		vm.Await(t, `State=IDLE(\+DRAIN)? `, showNode)
		state := nodeState()
		vm.Must(os.RemoveAll(oneCheck))
		return state
	}
	drained := `^drained IPU 5 .*` + string(host.IPUs[5].Address)
	for _, request := range [][]string{nil, {"ASAP"}} {
		var repair func()
		vm.Find(t, reboot(func() { repair = breakIPU(t, 5) }, request...), drained)
		vm.Find(t, reboot(repair), drained+`.* : reboot issued$`)
		vm.Await(t, `^idle `, nodeState)
	}
}

func testFaultDrains(t *testing.T) {
	for _, id := range []int{3, 6} { // Slurm still shows the first reason at the second fault.
		repair := breakIPU(t, id)
		vm.Await(t, `^drained .*`+string(host.IPUs[id].Address), nodeState)
		repair()
		vm.Await(t, `^idle `, nodeState)
	}
	job := probe(runAsUser(t, "srun", "--gres=ipu:8", "/opt/test/probe", "/dev"))
	job.expectNodes(t, "opens", job.told(t, 8))
}

func testReasonSurvives(t *testing.T) {
	id := submit(t, "--gres=ipu:1", "--output=/tmp/job-%j")
	ipus := awaitJob(t, id, 1)
	vm.Run(t, "scontrol", "update", "NodeName="+hostName, "State=DRAIN", "Reason=replacing a fan")

	host.SDK.SetTool("gc-reset", "exit 1")
	cancelAndExpectResets(t, id, ipus)
	vm.Await(t, `job `+id+`: .*keeps its reason`, func() string { return read(syslogPath) })

	repair := breakIPU(t, 7)
	vm.Await(t, `keeps its reason.*`+string(host.IPUs[7].Address), func() string { return read(syslogPath) })
	repair()
	for range 2 { // The second would resume a node that the first saw healthy.
		vm.Run(t, healthCheck)
	}
	vm.Find(t, nodeState(), `^drained replacing a fan$`)

	// Slurm keeps the reason after a resume. That must not keep a node with a fault in service.
	vm.Run(t, "scontrol", "update", "NodeName="+hostName, "State=RESUME")
	vm.Await(t, `^idle `, nodeState)
	breakIPU(t, 7)
	vm.Await(t, `^drained replacing a fan$`, nodeState)
}

// configureSlurm sets up a cluster of one node as docs/slurm.md says.
func configureSlurm(t *testing.T) {
	gres := vm.Run(t, "gc-slurm", "gres", "--nodes", hostName)
	write("/etc/slurm/gres.conf", gres)
	write("/etc/slurm/node.conf", vm.Find(t, gres, `GresTypes=.*`)+"\n"+vm.Find(t, gres, `NodeName=.*`)+"\n")
	vm.Run(t, "cp", "-R", "/usr/share/gctools/slurm", "/etc/slurm/gctools")
	vm.Run(t, "sed", "-i", "s/RESUME_AFTER:=10m/RESUME_AFTER:=1ms/", healthCheck)
	// The scripts give up on a controller after 10 s, which a loaded machine can exceed.
	vm.Run(t, "sh", "-c", `sed -i '2i export SCONTROL_TIMEOUT=2m HOLDER_WAIT=1s' /etc/slurm/gctools/*.sh`)

	write("/etc/passwd", read("/etc/passwd")+fmt.Sprintf("ml:x:%d:%[1]d::/tmp:/bin/sh\n", userID))
	write("/etc/munge/munge.key", rand.Text()+rand.Text())
	vm.Must(os.Chmod("/etc/munge/munge.key", 0o400))
}

// addScriptSwitches makes the scripts heed oneCheck and noController.
func addScriptSwitches(t *testing.T) {
	vm.Run(t, "sed", "-i", "2i [ ! -e "+oneCheck+" ] || mkdir "+oneCheck+"/done || exit 0", healthCheck)
	vm.Run(t, "sed", "-i", "2i [ ! -e "+noController+" ] || SCONTROL=/bin/false", "/etc/slurm/gctools/prolog.sh")
}

func startSlurm(t *testing.T) (stopSlurmd func()) {
	vm.Run(t, "mkdir", "-p", "/run/munge", "/var/lib/munge", "/var/spool/slurmctld",
		"/var/spool/slurmd/"+hostName, "/var/spool/slurmd/side", "/sys/fs/cgroup/system.slice")

	showOnFailure(t, syslogPath)
	startDaemon(t, "busybox", "syslogd", "-n", "-O", syslogPath)
	startDaemon(t, "munged", "--foreground")
	vm.Await(t, "^MUNGE:", outputOf("munge", "--no-input"))
	startDaemon(t, "slurmctld", "-D")
	vm.Await(t, "is UP", outputOf("scontrol", "ping"))
	return startDaemon(t, "slurmd", "-D", "-N", hostName)
}

// nodeState returns the node's state and its reason.
var nodeState = outputOf("sinfo", "--noheader", "--partition=all", "--format=%T %E")

func runAsUser(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.Command("timeout", append([]string{"300"}, command...)...) // srun would wait for ever on a drained node
	cmd.Dir = "/tmp"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: userID, Gid: userID}}
	return vm.Expect(t, 0, cmd)
}

// submit starts a job that holds its IPUs until it is cancelled, and returns its id.
func submit(t *testing.T, flags ...string) string {
	t.Helper()
	return submitProbe(t, "hold", flags...)
}

func submitProbe(t *testing.T, mode string, flags ...string) string {
	t.Helper()
	command := slices.Concat([]string{"sbatch", "--parsable"}, flags, []string{"/opt/test/probe", "/dev", mode})
	id := strings.TrimSpace(runAsUser(t, command...))
	t.Cleanup(func() { _ = exec.Command("scancel", id).Run() }) // It has ended already, unless the test failed.
	return id
}

// awaitJob returns the IPUs of a job, and requires that it opens their nodes and no others.
func awaitJob(t *testing.T, id string, count int) []int {
	t.Helper()
	job := probe(vm.Await(t, "^holding$", func() string { return read("/tmp/job-" + id) }))
	ipus := job.told(t, count)
	job.expectNodes(t, "opens", ipus)
	return ipus
}

// cancelAndExpectResets ends a job, and requires that its epilog has the SDK reset exactly these IPUs.
func cancelAndExpectResets(t *testing.T, id string, ipus []int) {
	t.Helper()
	before := len(sdkResets())
	vm.Run(t, "scancel", id)
	vm.Await(t, "^CANCELLED$", outputOf("squeue", "--noheader", "--states=all", "--format=%T", "--jobs="+id))
	if reset := sdkResets()[before:]; !sameMembers(reset, ipus) {
		t.Errorf("the epilog of job %s reset IPUs %v, want %v", id, reset, ipus)
	}
}
