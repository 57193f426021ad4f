package pcie

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// usageOf asks as the manager does, and sums up each device's answer as "busy 42", "busy foreign 42" or "idle".
func usageOf(t *testing.T, host *hosttree.Host, tools *hosttree.SDK) map[driver.Address]string {
	t.Helper()
	options := Options{Root: host.Root}
	if tools != nil {
		options.SDK = sdk.New(tools.Dir, nil)
	}
	backend := New(options)
	must(backend.List(t.Context()))
	_, _ = backend.Inventory(t.Context()) // there may be no SDK
	summary := map[driver.Address]string{}
	for address, usage := range must(backend.Holders(t.Context(), driver.Afresh)) {
		summary[address] = string(usage.Use)
		for _, holder := range usage.Holders {
			if holder.Foreign {
				summary[address] += " foreign"
			}
			summary[address] += fmt.Sprint(" ", holder.PID)
		}
		if usage.Use != driver.Idle && len(usage.Holders) == 0 {
			summary[address] += ": " + usage.Reason
		}
	}
	return summary
}

func expectUsage(t *testing.T, got map[driver.Address]string, addresses []driver.Address, want ...string) {
	t.Helper()
	for i, prefix := range want {
		if usage := got[addresses[i]]; !strings.HasPrefix(usage, prefix) {
			t.Errorf("device %d is %q, want %q", i, usage, prefix)
		}
	}
}

func addressesOf(host *hosttree.Host) (addresses []driver.Address) {
	for _, ipu := range host.IPUs {
		addresses = append(addresses, ipu.Address)
	}
	return addresses
}

func name(device map[string]string, pid, executable string) {
	maps.Copy(device, map[string]string{"user process id": pid, "user executable": executable, "user name": "ml"})
}

func TestUsageOfCards(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 4, Processes: 3})
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	host.IPUs[2].Hold(hosttree.Process{PID: 43})
	host.IPUs[2].Set("file_name", "")
	host.IPUs[3].Bind("vfio-pci")
	expectUsage(t, usageOf(t, host, nil), addressesOf(host),
		"busy 42", "idle", "unknown: neither the driver nor an SDK", "busy: handed to a virtual machine")

	// The SDK knows the node that the driver did not tell, and names a holder that is long gone.
	inventory := host.Inventory()
	name(inventory[1], "200000", "worker")
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host),
		"busy 42", "idle", "busy 43", "busy: handed")

	// An SDK that disagrees with the driver about a node hides no holder.
	inventory[0]["sysfs file id"] = inventory[1]["sysfs file id"]
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host), "busy 42", "idle")
}

func TestUsageInAContainer(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	host.Start(hosttree.Process{PID: 1})
	host.Put("proc/1/ns/mnt", "")
	if err := os.Symlink("pid:[4026532999]", host.Root+"/proc/1/ns/pid"); err != nil {
		t.Fatal(err)
	}
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	const hidden = "unknown: processes outside this container"
	expectUsage(t, usageOf(t, host, nil), addressesOf(host), "busy 42", hidden, hidden)

	inventory := host.Inventory()
	name(inventory[1], "777", "python3")
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host),
		"busy 42", "unknown: the SDK names python3 (pid 777", "idle")
}

func TestUsageOnAPod(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{})
	host.Start(hosttree.Process{PID: 42})
	host.Start(hosttree.Process{PID: 43, Command: "sshd"})
	inventory := hosttree.PodInventory(8)
	name(inventory[0], "42", "/usr/bin/python3 --token=secret")
	name(inventory[1], "43", "python3") // that pid is something else here
	name(inventory[2], "44", "python3")
	name(inventory[3], "42", "python3") // which had started before our 42 did
	inventory[3]["process start time"] = "20200101T000000Z"
	tools := hosttree.WriteSDK(t.TempDir(), inventory)
	tools.SetTool("gc-monitor", `echo '| Attached processes |
| 5 | python3 | 1s | ml |
| IPUs in main attached from other namespaces | Board |
| ID | Application host | Clock |
| 6 | attached-1 | 1850MHz |
[warning] a partition was attached
| 4 | node-7 | 1850MHz |'`)
	addresses := []driver.Address{"192.0.2.1:3", "192.0.2.1:2", "192.0.2.1:1", "192.0.2.1:0", "192.0.2.2:3", "192.0.2.2:2"}
	expectUsage(t, usageOf(t, host, tools), addresses,
		"busy 42", "busy foreign 43", "busy foreign 44", "busy foreign 42", "busy: attached from node-7", "idle")

	for _, failure := range []string{"exit 139", "", "echo cannot reach the partition"} {
		tools.SetTool("gc-monitor", failure)
		expectUsage(t, usageOf(t, host, tools), addresses[4:], "unknown: another host may have it", "unknown")
	}
}
