//go:build cluster && linux

package guest

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/kernel/vm"
)

const bothHosts = "--host=localhost:9856,localhost:9857"

// One job has two IPUs on each node, and a card of the second node fails under it. Another job opens nothing.
func testBooksOfTwoNodes(t *testing.T, side *hosttree.Host) {
	startDaemon(t, "gc-exporter", "--web.history", "--web.listen-address=127.0.0.1:9856")
	startNamedDaemon(t, "side-exporter", "unshare", onSide("gc-exporter", "--web.history", "--web.listen-address=127.0.0.1:9857")...)
	vm.Await(t, `\Aok`, outputOf("sh", "-c", "gc-jobs "+bothHosts+" >/dev/null 2>&1 && echo ok"))

	sbatch := func(flags ...string) string {
		return strings.TrimSpace(runAsUser(t, append([]string{"sbatch", "--parsable", "--output=/tmp/job-%j"}, flags...)...))
	}
	idle := sbatch("--account=speech", "--array=7", "--gres=ipu:4", "--wrap=sleep infinity")
	wide := sbatch("--account=vision", "--job-name=train", "--partition=both", "--nodes=2", "--gres=ipu:2",
		"--wrap=srun /opt/test/probe /dev hold")
	reportOf := func(job string) func() string { return outputOfAda("gc-jobs " + bothHosts + " " + job) }
	vm.Await(t, `given 4 IPUs, opened 4`, reportOf(wide))

	side.IPUs[1].Report("ipu error state", "stopped responding")
	vm.Await(t, `^draining .*device-error`, sideState)
	vm.Await(t, `device-error`, reportOf(wide))
	vm.Await(t, `^[1-9]\d*:\d\d$`, outputOf("squeue", "--noheader", "--format=%M", "--jobs="+wide)) // so that totals mean something
	vm.Run(t, "scancel", wide, idle)
	vm.Await(t, `\A\z`, outputOf("squeue", "--noheader"))

	report := reportOf(wide)()
	t.Log(report)
	vm.Find(t, report, `^A card failed .*`+sideName+`.*device-error`)
	vm.Find(t, report, `^  `+hostName+` +2 .* -$`)
	vm.Find(t, report, `^  `+sideName+` +2 .* device-error`)
	vm.Find(t, reportOf(idle+"_7")(), `given 4 IPUs, opened 0`)

	expectTotalsOfSlurm(t, map[string]string{"speech": idle, "vision": wide})
}

// expectTotalsOfSlurm compares the total of each account with Slurm's times of its one job, which had four IPUs.
func expectTotalsOfSlurm(t *testing.T, jobOf map[string]string) {
	var totals struct {
		Accounts []struct {
			Account   string
			Jobs      int
			Allocated float64 `json:"allocated_ipu_seconds"`
		}
	}
	vm.Must(json.Unmarshal([]byte(vm.Run(t, "sh", "-c", "gc-jobs --by account --json "+bothHosts+" 2>/dev/null")), &totals))
	for _, row := range totals.Accounts {
		job, found := jobOf[row.Account]
		if !found {
			continue
		}
		delete(jobOf, row.Account)
		var minutes, seconds int
		_, err := fmt.Sscanf(vm.Run(t, "squeue", "--noheader", "--states=all", "--format=%M", "--jobs="+job), "%d:%d", &minutes, &seconds)
		vm.Must(err)
		want := float64(4 * (60*minutes + seconds))
		t.Logf("%s was allocated %.1f IPU-seconds, and by Slurm's times %.0f", row.Account, row.Allocated, want)
		// Slurm's times are the controller's. The emulated node can take seconds to start a prolog or an epilog.
		const slack = 10 * time.Second
		if row.Jobs != 1 || row.Allocated == 0 || math.Abs(row.Allocated-want) > 4*slack.Seconds() {
			t.Errorf("the total of %s is %+v, want one job and %.0f IPU-seconds", row.Account, row, want)
		}
	}
	if len(jobOf) > 0 {
		t.Errorf("the totals %+v lack the jobs %v", totals, jobOf)
	}
}
