//go:build kernel && linux

package guest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/kernel/vm"
)

func TestEnumerationAndLinksAgreeWithLspci(t *testing.T) {
	s := snapshot(t, asRoot)
	listed := strings.Split(strings.TrimSpace(run(t, asRoot, 0, "lspci", "-Dn", "-d", "1af4:")), "\n")
	if len(s.Devices) != len(addresses) || len(listed) != len(addresses) {
		t.Fatalf("we list %d devices, and lspci %q", len(s.Devices), listed)
	}
	for id, d := range s.Devices {
		details := run(t, asRoot, 0, "lspci", "-Dnvv", "-s", strings.Fields(listed[id])[0])
		got := fmt.Sprintf("%s %s slot %s %gGT/s x%d best %gGT/s x%d", d.Address, d.PCIDevice, d.Slot,
			*d.LinkSpeed, *d.LinkWidth, *d.BestLinkSpeed, *d.BestLinkWidth)
		want := fmt.Sprintf("%s 0x%s slot %s %s %s best %s %s", vm.Find(t, details, `\A\S+`), vm.Find(t, details, `1af4:(\w+)`),
			vm.Find(t, details, `Physical Slot: (\S+)`),
			vm.Find(t, details, `LnkSta:\s+Speed ([\w./]+)`), vm.Find(t, details, `LnkSta:.*Width (x\d+)`),
			vm.Find(t, details, `LnkCap:.*Speed ([\w./]+)`), vm.Find(t, details, `LnkCap:.*Width (x\d+)`))
		// The port can do more than the device, which must not count as a degraded link.
		if got != want || d.Health != devicemgr.OK {
			t.Errorf("we say %q and %v; lspci says %q", got, d.Findings, want)
		}
	}
	if len(s.Groups) != 1 || !slices.Equal(s.Groups[0].Members, []int{1, 0}) {
		t.Errorf("with the second card in the lower slot, the groups are %v", s.Groups)
	}
}

func TestAnInjectedErrorIsCounted(t *testing.T) {
	await := startExporter(t)
	counter := `^ipu_pcie_errors_total\{address="` + addresses[0] + `".*severity="correctable"\} `
	await(counter + "0$")

	const badTLP = 1 << 6
	injection := make([]byte, 32) // struct aer_error_inj: bus, device, function; uncorrectable, correctable status; ...
	injection[0] = 1
	binary.LittleEndian.PutUint32(injection[8:], badTLP)
	write("/dev/aer_inject", string(injection))

	metrics := await(counter + "1$")
	vm.Find(t, metrics, `^ipu_finding\{address="`+addresses[0]+`",code="pcie-errors".* 1$`)
	kernels, err := os.ReadFile("/sys/bus/pci/devices/" + addresses[0] + "/aer_dev_correctable")
	vm.Must(err)
	vm.Find(t, string(kernels), `^BadTLP 1$`)
	vm.Find(t, run(t, asRoot, 0, "lspci", "-vv", "-s", addresses[0]), "Advanced Error Reporting")
	// To a command that starts now, and does not ask the exporter, it is an old total.
	if s := snapshot(t, asRoot, "--fresh"); *s.Devices[0].Correctable != 1 || *s.Devices[1].Correctable != 0 || !s.Healthy() {
		t.Errorf("got %+v", s.Devices)
	}
}

func TestRemovalAndReturnUnderARunningExporter(t *testing.T) {
	await := startExporter(t)
	up := func(id, value int) string {
		return fmt.Sprintf(`^ipu_up\{address="%s",id="%d"\} %d$`, addresses[id], id, value)
	}
	info := `^ipu_info\{address="` + addresses[0] + `".*`
	await(up(0, 1))
	before := vm.Find(t, await(up(0, 1)), info) // by now its files are kept open

	write("/sys/bus/pci/devices/"+addresses[0]+"/remove", "1")
	if listed := run(t, asRoot, 0, "lspci", "-Dn", "-d", "1af4:"); strings.Contains(listed, addresses[0]) {
		t.Fatalf("lspci still lists it: %s", listed)
	}
	metrics := await(up(0, 0))
	vm.Find(t, metrics, up(1, 1))
	vm.Find(t, metrics, `^ipu_finding\{address="`+addresses[0]+`",code="lost".* 1$`)
	if now := vm.Find(t, metrics, info); now != before {
		t.Errorf("its labels went from %s to %s", before, now)
	}

	write("/sys/bus/pci/rescan", "1")
	metrics = await(up(0, 1))
	vm.Find(t, metrics, `^ipu_pcie_link_lanes\{address="`+addresses[0]+`".* 1$`)
	if strings.Contains(metrics, "\nipu_finding") {
		t.Errorf("a finding is left over:\n%s", metrics)
	}
}

func TestDriverChanges(t *testing.T) {
	device := "/sys/bus/pci/devices/" + addresses[1]
	write(device+"/driver/unbind", addresses[1])
	vm.Find(t, run(t, asRoot, 1, "gc-info", "--health"), `^IPU 1 .* no-driver`)

	write(device+"/driver_override", "pci-stub")
	write("/sys/bus/pci/drivers_probe", addresses[1])
	vm.Find(t, run(t, asRoot, 0, "lspci", "-k", "-s", addresses[1]), "in use: pci-stub")
	if d := snapshot(t, asRoot).Devices[1]; d.Use != driver.Busy || d.Health != devicemgr.OK {
		t.Errorf("kept for a VM, it is %+v", d)
	}
	run(t, asRoot, 4, "gc-reset", "-d", addresses[1], "--method", "pci", "--force")

	write(device+"/driver/unbind", addresses[1])
	write(device+"/driver_override", "\n")
	write("/sys/bus/pci/drivers_probe", addresses[1])
	run(t, asRoot, 0, "gc-info", "--health")
}

func TestHoldersInOtherNamespaces(t *testing.T) {
	withSDK(t)
	for _, how := range []string{"renamed", "misnamed", "mapped"} {
		t.Run(how, func(t *testing.T) {
			pid := hold(t, how).Process.Pid
			s := snapshot(t, asRoot)
			if first := s.Devices[0]; len(first.Holders) != 1 || first.Holders[0].PID != pid || first.Holders[0].User != "root" {
				t.Errorf("pid %d holds it, and we say %+v", pid, first.Usage)
			}
			if second := s.Devices[1]; second.Use != driver.Idle {
				t.Errorf("the other is %+v", second.Usage)
			}
		})
	}
}

func TestAWatcherNoticesAContainersOwnNode(t *testing.T) {
	withSDK(t)
	// The exporter would rely on an SDK that agrees with its search, and this stand-in never names a new holder.
	t.Setenv("CLAIMED_PID", "99999")
	await := startExporter(t)
	attached := `^ipu_attached\{address="` + addresses[0] + `".* `
	await(attached + "0$")
	t.Run("held", func(t *testing.T) {
		hold(t, "renamed")
		await(attached + "1$")
	})
	await(attached + "0$")
}

func TestAnUnprivilegedUser(t *testing.T) {
	s := snapshot(t, asUser)
	if d := s.Devices[0]; !s.Healthy() || d.LinkWidth == nil || d.Correctable == nil || d.Use != driver.Unknown {
		t.Errorf("got %+v", d)
	}
	run(t, asUser, 5, "gc-reset", "-d", addresses[0], "--method", "pci", "--force")
	vm.Find(t, run(t, asUser, 0, "gc-info", "--doctor"), `^note +permissions `)
}

// Each of these can see no holder, which is not the same as there being none.
func TestBlindObserversDoNotSayIdle(t *testing.T) {
	withSDK(t)
	pid := hold(t, "renamed").Process.Pid
	t.Setenv("CLAIMED_PID", strconv.Itoa(pid))
	expect := func(s telemetry.Snapshot, use driver.Use, reason string) {
		t.Helper()
		if usage := s.Devices[0].Usage; usage.Use != use || !strings.Contains(usage.Reason, reason) {
			t.Errorf("got %+v, want %s and %q", usage, use, reason)
		}
	}
	// The user cannot see its files, but can see that the process that the SDK names is there.
	expect(snapshot(t, asUser), driver.Busy, "")

	vm.Must(unix.Mount("", "/proc", "", unix.MS_REMOUNT, "hidepid=2"))
	hidden := snapshot(t, asUser)
	vm.Must(unix.Mount("", "/proc", "", unix.MS_REMOUNT, "hidepid=0"))
	expect(hidden, driver.Unknown, "hidepid")

	var contained telemetry.Snapshot
	vm.Must(json.Unmarshal([]byte(run(t, inContainer, 0, "contained", "/bin/gc-info", "--json")), &contained))
	expect(contained, driver.Unknown, "outside this container")
}

func TestTheKernelsReset(t *testing.T) {
	// Without the SDK nothing can tell whether it is in use.
	run(t, asRoot, 4, "gc-reset", "-d", addresses[0], "--method", "pci")

	// A reset clears the status of the virtio device, whose driver has set it.
	status := func(id int) string {
		paths, _ := filepath.Glob("/sys/bus/pci/devices/" + addresses[id] + "/virtio*/status")
		content, err := os.ReadFile(paths[0])
		vm.Must(err)
		return strings.TrimSpace(string(content))
	}
	const cleared = "0x00000000"
	if status(0) == cleared {
		t.Fatal("its status is clear already")
	}
	withSDK(t)
	holder := hold(t, "renamed")
	vm.Find(t, run(t, asRoot, 4, "gc-reset", "-d", addresses[0], "--method", "pci", "--force", "--json"), strconv.Itoa(holder.Process.Pid))
	if status(0) == cleared {
		t.Fatal("it was reset under its holder")
	}

	run(t, asRoot, 0, "gc-reset", "-d", addresses[0], "--method", "pci", "--kill", "--grace", "1s", "--force")
	if err := holder.Wait(); err == nil || status(0) != cleared || status(1) == cleared {
		t.Errorf("the holder ended with %v, and the statuses are %s and %s", err, status(0), status(1))
	}
	vm.Find(t, run(t, asRoot, 0, "lspci", "-Dnk", "-s", addresses[0]), "in use: virtio-pci")
	vm.Find(t, run(t, asRoot, 0, "gc-reset", "--history"), addresses[0]+".*pci")
}

func TestACaptureOfRealSysfsReproducesIt(t *testing.T) {
	run(t, asRoot, 0, "gc-info", "--capture", "/tmp/capture.tar.gz")
	unpack("/tmp/capture.tar.gz", "/tmp/capture")
	for _, flag := range []string{"-l", "-i", "--query=link_best_width,link_best_gts,slot,cpus,pcie_errors_correctable,use"} {
		live := run(t, asRoot, 0, "gc-info", flag)
		captured := run(t, asRoot, 0, "gc-info", flag, "--root", "/tmp/capture")
		if live != captured {
			t.Errorf("gc-info %s prints\n%s\nand of the capture\n%s", flag, live, captured)
		}
	}
}
