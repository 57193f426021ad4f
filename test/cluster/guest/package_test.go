//go:build cluster && linux

package guest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/schedulers/cdi"
	"example.com/gctools/test/kernel/vm"
)

// The tests of this file are the life of one host. Package cluster reboots it between them.

const (
	metricsURL = "http://127.0.0.1:9855/metrics"

	// filledIn is what an administrator added to the settings file of the last release.
	filledIn = "sdk_bin: /opt/host/sdk\nsdk_env: {LD_LIBRARY_PATH: /opt/poplar/lib}\nsdk_timeout: 2m\nexpect: 8\n"

	// asOnSystemd239 refuses the calls of @system-service that systemd 239 did not know yet, as that version does.
	asOnSystemd239 = `[Service]
SystemCallFilter=~clone3 close_range epoll_pwait2 faccessat2 fchmodat2 futex_waitv io_pgetevents io_uring_setup
SystemCallFilter=~openat2 pidfd_open pidfd_send_signal process_madvise rseq set_mempolicy_home_node
`
)

// The host runs the last release behind its socket, on an old systemd, and is upgraded.
func TestPackageFirstBoot(t *testing.T) {
	prepareHost(t)
	loadDriver(allBut()...)
	write("/etc/systemd/system/gc-exporter.service.d/old.conf", asOnSystemd239)
	asAda(t, "sudo apt install /opt/last-release/*.deb")
	settings := read(settingsPath) + filledIn
	write(settingsPath, settings)
	write("/etc/default/gc-exporter", `ARGS="--web.systemd-socket"`+"\n")
	asAda(t, "sudo systemctl enable --now gc-exporter.socket")
	oldBuild := vm.Find(t, vm.Get(metricsURL), `^.*build_info\{.*`)
	runJob(t, "old-release", 0)

	follow(t, "Upgrading")
	if read(settingsPath) != settings {
		t.Errorf("the upgrade changed the settings to:\n%s", read(settingsPath))
	}
	if vm.Find(t, vm.Get(metricsURL), `^.*build_info\{.*`) == oldBuild {
		t.Errorf("the exporter is still %s", oldBuild)
	}
	runJob(t, "upgraded", 1)
	expectRecording(t, logOf(t, "gc-exporter"))
	expectResets(t)

	// With no exporter to ask, a user has only the files.
	asAda(t, "sudo systemctl stop gc-exporter")
	expectJobs(t, "old-release", "upgraded")

	// An exporter that has had no request yet is stopped in the same way, and an upgrade starts it.
	vm.Run(t, "/var/lib/dpkg/info/gctools.postinst", "configure")
	awaitExporter(t)
}

// The upgraded host records without a request. Then it is wiped, and set up by the manual.
func TestPackageSecondBoot(t *testing.T) {
	prepareHost(t)
	loadDriver(allBut()...)
	runJob(t, "no-request", 2)
	expectJobs(t, "old-release", "upgraded", "no-request")
	vm.Find(t, vm.Get(metricsURL), `^ipu_devices_expected 8$`)

	wipe(t)
	follow(t, "Packages")
	vm.Find(t, asAda(t, "cat "+settingsPath), `^#history_days: 400$`)
	for _, heading := range []string{"Saving the settings", "Running the exporter", "Units that run at boot"} {
		follow(t, heading)
	}
	runJob(t, "installed", 3)
	vm.Await(t, `^ok +exporter +it answers on`, outputOfAda("gc-info --doctor"))
	expectResets(t)
}

// The driver comes late, and no card has its parity. At last the host changes to a tarball.
func TestPackageThirdBoot(t *testing.T) {
	prepareHost(t)
	t.Run("the units wait for the driver", testLateDriver)
	t.Run("the history goes on", func(t *testing.T) {
		runJob(t, "rebooted", 4)
		expectJobs(t, "installed", "rebooted")
		vm.Await(t, `^ipu_devices_expected 8$`, func() string { return vm.Get("http://" + hostAddress + ":9855/metrics") })
	})
	t.Run("the socket starts the exporter", func(t *testing.T) {
		follow(t, "With socket activation")
		runJob(t, "with-socket", 5)
		vm.Find(t, vm.Get(metricsURL), `^ipu_devices_expected 8$`)
		expectRecording(t, logOf(t, "gc-exporter"))
	})
	t.Run("an exporter from a tarball notices its first settings", func(t *testing.T) {
		wipe(t)
		follow(t, "From a tarball")
		follow(t, "Running the exporter")
		awaitExporter(t)
		write(settingsPath, filledIn)
		vm.Await(t, `^ipu_devices_expected 8$`, func() string { return vm.Get(metricsURL) })
		runJob(t, "from-tarball", 6)
	})
}

func testLateDriver(t *testing.T) {
	for _, ipu := range host.IPUs {
		ipu.Report("parity initialised", "0")
	}
	waitLog := func() string { return logOf(t, "gc-wait-for-ipus") }
	awaitState(t, "gc-wait-for-ipus", "activating")
	vm.Await(t, "no kernel driver has IPU 0-7", waitLog)
	loadDriver(6, 7) // The SDK calls them 0 and 1 for now.
	vm.Await(t, "no kernel driver has IPU 0-5", waitLog)
	units := []string{"gc-parity", "gc-cdi", "gc-exporter"}
	vm.Find(t, outputOf("systemctl", append([]string{"is-active"}, units...)...)(), `\A(inactive\n){3}\z`)

	loadDriver(allBut(6, 7)...)
	for _, unit := range units {
		awaitState(t, unit, "active")
	}
	vm.Find(t, waitLog(), "8 IPUs present")
	expectResets(t, allBut()...)
	asAda(t, "gc-info --fresh --health")
	spec := asAda(t, "cat "+cdi.Path)
	metrics := vm.Await(t, "^ipu_up", func() string { return vm.Get(metricsURL) })
	for _, ipu := range host.IPUs {
		vm.Find(t, spec, ipu.Node+"_mem")
		vm.Find(t, metrics, fmt.Sprintf(`^ipu_up\{address="%s",id="%d"`, ipu.Address, ipu.ID))
	}
	t.Log(outputOf("systemctl", "--failed")())
}

// prepareHost makes the SDK need its environment, and lets its gc-reset initialise parity.
func prepareHost(t *testing.T) {
	showJournalOnFailure(t)
	host.SDK.SetTool("gc-inventory", `[ "$LD_LIBRARY_PATH" = /opt/poplar/lib ] || exit 127
cat "${0%/*}/inventory.json"`)
	host.SDK.SetTool("gc-reset", `case " $* " in *" -p "*)
	sed -i 's/\("id":"'$2'",[^}]*"parity initialised":"\)0/\11/' "${0%/*}/inventory.json"
esac`)
}

// expectResets requires that the SDK has reset each of these IPUs once in this boot, and no other.
func expectResets(t *testing.T, ids ...int) {
	t.Helper()
	var want []string
	for _, id := range ids {
		want = append(want, fmt.Sprintf("gc-reset -d %d -p", id))
	}
	got := slices.DeleteFunc(host.SDK.Calls(), func(call string) bool { return !strings.HasPrefix(call, "gc-reset") })
	if !sameMembers(got, want) {
		t.Errorf("the SDK's resets are %q, want %q", got, want)
	}
}

// wipe purges the package, checks what that leaves, and removes the rest.
func wipe(t *testing.T) {
	t.Helper()
	asAda(t, "sudo apt purge --yes gctools")
	if left := vm.Run(t, "find", "/etc", "-name", "gctools", "-o", "-lname", "*/gc-*"); left != "" {
		t.Errorf("the purge left:\n%s", left)
	}
	if running := vm.Run(t, "systemctl", "list-units", "--no-legend", "gc-*"); running != "" {
		t.Errorf("the purge left:\n%s", running)
	}
	vm.Run(t, "rm", "-r", stateDir, "/etc/default/gc-exporter")
	vm.Must(os.RemoveAll("/etc/systemd/system/gc-exporter.service.d"))
	vm.Run(t, "userdel", "gc-exporter")
	vm.Run(t, "groupdel", "gctools")
}
