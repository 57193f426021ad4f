//go:build cluster && linux

package guest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/test/kernel/vm"
)

// The tests of this file are the life of one slot, on a host that nobody looks after. They only cause faults, submit
// work and watch, and once change the card. Package cluster reboots the host between them.

const (
	// badIPU is in the pair that Slurm gives out first.
	badIPU    = 5
	oldSerial = "0006.0007.700700"
	newSerial = "0099.0007.700700"

	// While this file exists, the SDK's next reset does not help.
	uselessReset = "/run/useless-reset"

	frequentRepairs = `[Timer]
OnActiveSec=
OnActiveSec=3s
OnUnitInactiveSec=3s
AccuracySec=1s
`
)

// The card fails under three Slurm jobs, each of which has waited for it to return.
func TestRepairFirstBoot(t *testing.T) {
	prepareRepairs(t)
	write("/etc/systemd/system/gc-repair.timer.d/frequent.conf", frequentRepairs)
	write("/etc/default/gc-repair", `ARGS="--duration 3s"`+"\n")
	vm.Run(t, "systemctl", "enable", "--now", "gc-exporter.service", "gc-repair.timer")
	configureSlurm(t)
	startSlurm(t)
	first := submitPair(t)
	awaitPair(t, first)

	t.Log("The first fault outlasts the epilog's reset, and gc-repair mends it.")
	write(uselessReset, "")
	causeDeviceError()
	awaitNode(t, "draining", "device-error")
	second := submitPair(t)
	expectLeftToItsJob(t, "Slurm has given it to a job")
	vm.Run(t, "scancel", first)
	awaitRepair(t)
	awaitPair(t, second)
	vm.Find(t, read(syslogPath), `job `+first+`: gc-reset: `+badIPUPattern()+` failed`)

	// Device errors under one user's jobs count only once, so the other faults are of another kind.
	t.Log("The epilog's reset ends the second.")
	causeFatalError(1)
	awaitNode(t, "draining", "pcie-fatal")
	third := submitPair(t)
	vm.Run(t, "scancel", second)
	awaitPair(t, third)

	t.Log("It ends the third too, but the card stays out.")
	causeFatalError(2)
	awaitNode(t, "draining", "it has failed 3 times")
	vm.Run(t, "scancel", third)
	awaitNode(t, "drained", "it has failed 3 times")
	awaitCard(t, oldSerial, `drained +failed +3 `)
}

// The card looks well, but neither scheduler uses it. Its replacement works, fails under a Kubernetes pod, and is
// repaired.
func TestRepairSecondBoot(t *testing.T) {
	prepareRepairs(t)
	startKubernetes(t, "/opt/overlay")
	startSlurm(t)
	awaitOffered(t, 7)
	expectPodGets(t, "beside-bad-card", allBut(badIPU))
	awaitNode(t, "drained", "it has failed 3 times")
	awaitCard(t, oldSerial, `drained +failed +3 `)
	expectResets(t)

	t.Log("A replacement goes into service.")
	job := submitPair(t)
	replaceCard(t)
	awaitPair(t, job)
	cancelAndExpectResets(t, job, linkedPairs[0])
	awaitSteadyOffer(t)
	awaitCard(t, newSerial, `in-service +ok +0 `)
	awaitCard(t, oldSerial, `removed .*`+newSerial+` took its place`)

	t.Log("It fails under a Kubernetes pod, and gc-repair mends it.")
	createPod(t, "unlucky", 8, "linger")
	awaitHolding(t, "unlucky")
	causeDeviceError()
	awaitOffered(t, 7)
	createPod(t, "waiting", 8, "")
	expectLeftToItsJob(t, "the kubelet has given it to a Kubernetes pod")
	callAPI(http.MethodDelete, podsPath+"/unlucky?gracePeriodSeconds=1", "")
	awaitRepair(t)
	awaitPhase(t, "waiting", "Succeeded")
	probe(podOutput("waiting")).expectContainerOf(t, allBut())
	awaitCard(t, newSerial, `in-service +ok +1 `)
}

// prepareRepairs gives the SDK its test tools, and a reset that ends a device error.
func prepareRepairs(t *testing.T) {
	showJournalOnFailure(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(outputOf("gc-card", "show", string(host.IPUs[badIPU].Address))())
		}
	})
	host.SDK.AddTestTools()
	host.SDK.SetTool("gc-reset", fmt.Sprintf(`[ "$2" = %d ] || exit 0
[ ! -e %[2]s ] || exec rm %[2]s
sed -i 's/stopped responding/no errors/' "${0%%/*}/inventory.json"`, badIPU, uselessReset))
}

func causeDeviceError() { host.IPUs[badIPU].Report("ipu error state", "stopped responding") }

// causeFatalError raises the count of the card's fatal PCIe errors in this boot.
func causeFatalError(count int) {
	host.IPUs[badIPU].SetAtRootPort("aer_dev_fatal", fmt.Sprint("TOTAL_ERR_FATAL ", count))
}

// replaceCard changes the card while the host runs.
func replaceCard(t *testing.T) {
	ipu := host.IPUs[badIPU]
	ipu.Remove()
	awaitCard(t, oldSerial, `missing `)
	ipu.Report("board serial number", newSerial)
	ipu.Insert()
	ipu.Set("local_cpulist", guestCPUs)
}

// awaitSteadyOffer waits until the node offers all of its IPUs, after a Slurm job. The job and then its reset have each
// withdrawn a pair, so a count of eight may be old, and the kubelet would then refuse a pod. Holding three IPUs brings
// the count to five, which the job cannot have done, so the eight after that is new.
func awaitSteadyOffer(t *testing.T) {
	t.Helper()
	testOutsideHolderWithdraws(t, 0, 1, 2)
}

func submitPair(t *testing.T) string {
	t.Helper()
	return submitProbe(t, "linger", "--gres=ipu:2", "--output=/tmp/job-%j")
}

// awaitPair waits until a Slurm job runs, and requires that it has the bad IPU.
func awaitPair(t *testing.T, job string) {
	t.Helper()
	if ipus := awaitJob(t, job, 2); !slices.Contains(ipus, badIPU) {
		t.Fatalf("job %s has IPUs %v, and not IPU %d", job, ipus, badIPU)
	}
}

// expectLeftToItsJob requires that gc-repair resets nothing while the job's program has the IPU open, nor once that has
// died and only the scheduler knows that the IPU is taken.
func expectLeftToItsJob(t *testing.T, schedulersWord string) {
	t.Helper()
	before := len(sdkResets())
	program := holderOf(t, badIPU).PID
	awaitRepairLog(t, fmt.Sprintf(`skipped: .*\b%d\b`, program))
	vm.Must(unix.Kill(program, unix.SIGKILL))
	awaitRepairLog(t, "skipped: .*"+schedulersWord)
	if reset := sdkResets()[before:]; len(reset) > 0 {
		t.Fatalf("IPUs %v were reset under the job", reset)
	}
}

func awaitRepair(t *testing.T) {
	t.Helper()
	awaitRepairLog(t, "repaired: a reset worked, and it passed a test under load; it is back in service")
}

// awaitRepairLog waits for a result of gc-repair.service for the bad IPU, in this boot.
func awaitRepairLog(t *testing.T, result string) {
	t.Helper()
	vm.Await(t, "^"+badIPUPattern()+" "+result, outputOf("journalctl", "--boot", "--output=cat", "--unit=gc-repair"))
}

// awaitNode waits until the Slurm node is in this state because of the bad IPU.
func awaitNode(t *testing.T, state, reason string) {
	t.Helper()
	vm.Await(t, "^"+state+" "+badIPUPattern()+" .*"+reason, nodeState)
}

// awaitCard waits for a card's state, health and count of recent failures, as an ordinary user sees them.
func awaitCard(t *testing.T, serial, columns string) {
	t.Helper()
	vm.Await(t, serial+" +"+columns, outputOfAda("gc-card"))
}

func badIPUPattern() string {
	return regexp.QuoteMeta(fmt.Sprintf("IPU %d (%s)", badIPU, host.IPUs[badIPU].Address))
}
