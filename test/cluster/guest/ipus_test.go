//go:build cluster && linux

package guest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/kernel/vm"
)

const (
	hostRoot  = "/opt/host"
	guestCPUs = "0-1"
)

var (
	host *hosttree.Host

	// linkedPairs has the ids of the cards in the order of their slots. No pair has neighbouring ids, addresses or
	// node numbers, so a scheduler cannot choose one by chance.
	linkedPairs = [][]int{{0, 5}, {2, 7}, {4, 1}, {6, 3}}

	nodeSuffixes = []string{"", "_ex", "_mem"}
)

// addCards puts a made-up host's PCI bus in place of the guest's own, so that no command or manifest needs to be told
// where it is. /proc and /dev stay real. No driver has the cards yet.
func addCards() {
	vm.Mount("tmpfs", hostRoot)
	vm.Must(os.Chmod(hostRoot, 0o755))
	host = hosttree.Write(hostRoot, hosttree.Options{IPUs: 8})
	seatCards()
	for _, ipu := range host.IPUs {
		ipu.Bind("")
	}
	for _, dir := range []string{"/sys/bus/pci", "/sys/devices/pci0000:00"} {
		vm.Must(unix.Mount(host.Root+dir, dir, "", unix.MS_BIND, ""))
	}

	// The SDK's tools note their calls, also in the exporter's sandbox, where little but /dev/shm can be written.
	const calls = "/dev/shm/sdk-calls"
	write(calls, "")
	vm.Must(os.Chmod(calls, 0o666))
	vm.Must(os.Symlink(calls, host.SDK.Dir+"/calls"))
}

// seatCards gives the cards the slots of linkedPairs, and the guest's processors.
func seatCards() {
	for place, id := range slices.Concat(linkedPairs...) {
		ipu := host.IPUs[id]
		ipu.Seat(place + 1)
		ipu.Set("local_cpulist", guestCPUs)
	}
}

// loadDriver gives these IPUs their driver and their nodes. The nodes are spare virtual terminals, which any process
// can open unless its cgroup forbids that.
func loadDriver(ids ...int) {
	const terminalMajor, firstMinor = 4, 20
	for _, id := range ids {
		ipu := host.IPUs[id]
		ipu.Bind("ipu_driver")
		place := slices.Index(slices.Concat(linkedPairs...), id)
		for i, suffix := range nodeSuffixes {
			minor := uint32(firstMinor + place*len(nodeSuffixes) + i)
			vm.Must(unix.Mknod(ipu.Node+suffix, unix.S_IFCHR, int(unix.Mkdev(terminalMajor, minor))))
			vm.Must(unix.Chmod(ipu.Node+suffix, 0o666))
		}
	}
}

// breakIPU makes an IPU stop answering, until repair is called or the test ends. The tests of one boot share the
// cards' record, so none of them may break an IPU for a third time, which could drain it.
func breakIPU(t *testing.T, id int) (repair func()) {
	ipu := host.IPUs[id]
	saved := map[string]string{}
	for _, name := range []string{"config", "current_link_speed", "current_link_width"} {
		saved[name] = strings.TrimSuffix(read(filepath.Join(ipu.Dir, name)), "\n")
	}
	ipu.Silence()
	repair = func() {
		for name, content := range saved {
			ipu.Set(name, content)
		}
	}
	t.Cleanup(repair)
	return repair
}

// sdkResets returns the IPU of each reset that the SDK has made in this boot.
func sdkResets() []int {
	var ids []int
	for _, call := range host.SDK.Calls() {
		var id int
		if _, err := fmt.Sscanf(call, "gc-reset -d %d", &id); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// A probe is what the script of that name printed in a job.
type probe string

func (p probe) field(t *testing.T, name string) string {
	t.Helper()
	return vm.Find(t, string(p), name+`: ?(.*)$`)
}

// told returns the ids of the IPUs in GC_IPUS, and requires this many.
func (p probe) told(t *testing.T, count int) []int {
	t.Helper()
	var ids []int
	addresses := strings.FieldsFunc(p.field(t, "told"), func(r rune) bool { return r == ',' })
	for _, ipu := range host.IPUs {
		if slices.Contains(addresses, string(ipu.Address)) {
			ids = append(ids, ipu.ID)
		}
	}
	if len(ids) != count || len(addresses) != count {
		t.Fatalf("GC_IPUS should have %d of the host's addresses:\n%s", count, p)
	}
	return ids
}

// expectNodes requires that a field lists every node of the IPUs, and no other.
func (p probe) expectNodes(t *testing.T, name string, ids []int) {
	t.Helper()
	var want []string
	for _, id := range ids {
		for _, suffix := range nodeSuffixes {
			want = append(want, filepath.Base(host.IPUs[id].Node)+suffix)
		}
	}
	got := strings.Fields(p.field(t, name))
	if !sameMembers(got, want) {
		t.Errorf("the job of IPUs %v %s %v, want %v", ids, name, got, want)
	}
}

// expectContainerOf requires that a container sees and opens the nodes of these IPUs only.
func (p probe) expectContainerOf(t *testing.T, ids []int) {
	t.Helper()
	p.expectNodes(t, "sees", ids)
	p.expectNodes(t, "opens", ids)
}

func expectLinked(t *testing.T, ids []int) {
	t.Helper()
	if !slices.ContainsFunc(linkedPairs, func(pair []int) bool { return sameMembers(pair, ids) }) {
		t.Errorf("IPUs %v are not one of the linked pairs %v", ids, linkedPairs)
	}
}

func sameMembers[T int | string](a, b []T) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// holderOf returns the one process that gc-info shows on an IPU.
func holderOf(t *testing.T, id int) driver.Holder {
	t.Helper()
	var snapshot telemetry.Snapshot
	vm.Must(json.Unmarshal([]byte(vm.Run(t, "gc-info", "--json")), &snapshot))
	holders := snapshot.Devices[id].Holders
	if len(holders) != 1 {
		t.Fatalf("IPU %d has the holders %+v, want one", id, holders)
	}
	return holders[0]
}

// allBut returns the ids of the other IPUs.
func allBut(ids ...int) []int {
	return slices.DeleteFunc(slices.Concat(linkedPairs...), func(id int) bool { return slices.Contains(ids, id) })
}
