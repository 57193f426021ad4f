package pcie

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

// usageOf asks as the manager does, and sums up each device's answer as "busy 42 of ml" or "idle".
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
			summary[address] += fmt.Sprint(" ", holder.PID, " of ", holder.User)
		}
		if usage.Unconfirmed != "" {
			summary[address] = "unconfirmed: " + usage.Unconfirmed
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

// startedAfter gives a time as the SDK does, counted from the start of the host's processes.
func startedAfter(offset time.Duration) string {
	return time.Unix(hosttree.StartTime, 0).Add(offset).UTC().Format("20060102T150405Z")
}

// enterContainer makes the host's /proc that of a pid namespace of its own.
func enterContainer(t *testing.T, host *hosttree.Host) {
	t.Helper()
	host.Start(hosttree.Process{PID: 1})
	host.Put("proc/1/ns/mnt", "")
	err := os.Symlink("pid:[4026532999]", host.Root+"/proc/1/ns/pid")
	if err != nil {
		t.Fatal(err)
	}
}

// surveyed returns a backend that has been asked everything once.
func surveyed(t *testing.T, host *hosttree.Host, tools *hosttree.SDK) *Backend {
	t.Helper()
	backend := New(Options{Root: host.Root, SDK: sdk.New(tools.Dir, nil)})
	t.Cleanup(func() { _ = backend.Close() })
	must(backend.List(t.Context()))
	must(backend.Inventory(t.Context()))
	must(backend.Holders(t.Context(), driver.Afresh))
	return backend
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
	name(inventory[1], "300000", "worker")
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host),
		"busy 42", "idle", "busy 43", "busy: handed")

	// An SDK that disagrees with the driver about a node hides no holder.
	inventory[0]["sysfs file id"] = inventory[1]["sysfs file id"]
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host), "busy 42", "idle")
}

func TestUsageInAContainer(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 3})
	enterContainer(t, host)
	host.IPUs[0].Hold(hosttree.Process{PID: 42})
	const hidden = "unknown: processes outside this container"
	expectUsage(t, usageOf(t, host, nil), addressesOf(host), "busy 42", hidden, hidden)

	inventory := host.Inventory()
	name(inventory[1], "777", "python3")
	expectUsage(t, usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory)), addressesOf(host),
		"busy 42", "unknown: the SDK names python3 (pid 777", "unconfirmed: processes outside this container")
}

func TestUsageOnAPod(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true})
	host.Start(hosttree.Process{PID: 42})
	host.Start(hosttree.Process{PID: 43})
	inventory := hosttree.PodInventory(8)
	name(inventory[0], "42", "/usr/bin/python3 --token=secret")
	name(inventory[1], "43", "python3")
	inventory[1]["user name"] = "vision" // that pid is another user's here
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

func TestAProcessThatTheSDKNames(t *testing.T) {
	const (
		card = "unknown: the SDK names"
		pod  = "busy 42 of ml"
	)
	for title, test := range map[string]struct {
		process       hosttree.Process
		user, started string
		onCard, onPod string
	}{
		"running":             {hosttree.Process{PID: 42}, "ml", "", card, pod},
		"renamed":             {hosttree.Process{PID: 42, Command: "trainer"}, "ml", "", card, pod},
		"no user given":       {hosttree.Process{PID: 42}, "", "", card, pod},
		"user given by uid":   {hosttree.Process{PID: 42}, "1200", "", card, pod},
		"user without a name": {hosttree.Process{PID: 42, UID: 70000}, "ada", "", card, "busy 42 of ada"},
		"same start":          {hosttree.Process{PID: 42}, "ml", startedAfter(time.Second), card, pod},
		"ended":               {hosttree.Process{PID: 43}, "ml", "", "idle", "busy foreign 42"},
		"another user's":      {hosttree.Process{PID: 42}, "ada", "", "idle", "busy foreign 42 of ada"},
		"an earlier process":  {hosttree.Process{PID: 42}, "ml", startedAfter(-time.Hour), "idle", "busy foreign 42"},
		"a later process":     {hosttree.Process{PID: 42}, "ml", startedAfter(time.Hour), "idle", "busy foreign 42"},
	} {
		t.Run(title, func(t *testing.T) {
			host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
			host.Start(test.process)
			inventory := append(host.Inventory(), hosttree.PodInventory(2)[1])
			for _, device := range inventory {
				name(device, "42", "python3")
				device["user name"] = test.user
				device["process start time"] = test.started
			}
			got := usageOf(t, host, hosttree.WriteSDK(t.TempDir(), inventory))
			expectUsage(t, got, []driver.Address{host.IPUs[0].Address, "192.0.2.1:2"}, test.onCard, test.onPod)
		})
	}
}

func TestANamedProcessCountsUntilItEnds(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	host.Start(hosttree.Process{PID: 42})
	inventory := host.Inventory()
	name(inventory[0], "42", "python3")
	inventory[0]["process start time"] = startedAfter(time.Hour)
	tools := hosttree.WriteSDK(t.TempDir(), inventory)
	backend := surveyed(t, host, tools)
	expect := func(when string, want driver.Use) {
		t.Helper()
		_, _ = backend.Inventory(t.Context()) // it fails in the later steps
		usage := must(backend.Holders(t.Context(), driver.Afresh))[host.IPUs[0].Address]
		if usage.Use != want || len(usage.Holders) > 0 {
			t.Errorf("%s: got %+v, want %s", when, usage, want)
		}
	}

	host.Put("proc/stat", fmt.Sprintf("cpu 0\nbtime %d", hosttree.BootTime+3600))
	expect("after the clock was set", driver.Unknown)
	tools.SetTool("gc-inventory", "exit 1")
	expect("while the SDK fails", driver.Unknown)
	host.End(42)
	expect("after its end", driver.Idle)
}

func TestOurOwnProcessUnderOtherNamespaces(t *testing.T) {
	container := strings.Repeat("4f3c2b1a", 8)
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true})
	host.Start(hosttree.Process{PID: 42, Cgroup: "/docker/" + container})
	inventory := hosttree.PodInventory(1)
	name(inventory[0], "42", "python3")
	tools := hosttree.WriteSDK(t.TempDir(), inventory)
	for listedHost, want := range map[string]string{
		"ipu-host":             "busy 42",
		"IPU-host.example.org": "busy 42",
		container[:12]:         "busy 42",
		"ipu-host2":            "busy foreign 42",
	} {
		tools.SetTool("gc-monitor", "echo '| IPUs attached from other namespaces |\n| 0 | "+listedHost+" |'")
		expectUsage(t, usageOf(t, host, tools), []driver.Address{"192.0.2.1:3"}, want)
	}
}

func TestTheLastCheckBeforeAnSDKReset(t *testing.T) {
	type change func(*testing.T, *hosttree.Host, *hosttree.SDK)
	nothing := func(*testing.T, *hosttree.Host, *hosttree.SDK) {}
	blind := func(t *testing.T, host *hosttree.Host, _ *hosttree.SDK) { enterContainer(t, host) }
	named := func(_ *testing.T, host *hosttree.Host, tools *hosttree.SDK) {
		host.Start(hosttree.Process{PID: 42})
		inventory := host.Inventory()
		name(inventory[0], "42", "python3")
		tools.SetDevices(inventory)
	}
	inAThread := func(_ *testing.T, host *hosttree.Host, _ *hosttree.SDK) {
		host.Start(hosttree.Process{PID: 42, Files: []string{"/dev/null"}, ThreadFiles: []string{host.IPUs[0].Node}})
	}
	for title, test := range map[string]struct {
		before, after change
		searchAgain   bool // as the reset of another device does
		want          error
	}{
		"still idle":                {before: nothing, after: nothing},
		"held by a thread":          {before: nothing, after: inAThread, want: driver.ErrBusy},
		"newly unknown":             {before: nothing, after: named, want: driver.ErrBusy},
		"newly unknown, seen since": {before: nothing, after: named, searchAgain: true, want: driver.ErrBusy},
		"newly unconfirmed":         {before: nothing, after: blind, want: driver.ErrBusy},
		"unknown before":            {before: named, after: nothing},
		"unconfirmed before":        {before: blind, after: nothing},
		"unconfirmed, then unknown": {before: blind, after: named, want: driver.ErrBusy},
	} {
		t.Run(title, func(t *testing.T) {
			host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
			tools := hosttree.WriteSDK(t.TempDir(), host.Inventory())
			test.before(t, host, tools)
			backend := surveyed(t, host, tools)
			reset := must(backend.PlanReset(driver.Device{Address: host.IPUs[0].Address}, driver.ResetOptions{}))
			test.after(t, host, tools)
			if test.searchAgain {
				must(backend.Inventory(t.Context()))
				must(backend.Holders(t.Context(), driver.Thorough))
			}
			err := reset.Run(t.Context(), nil)
			ran := strings.Contains(strings.Join(tools.Calls(), " "), "gc-reset")
			if !errors.Is(err, test.want) || ran != (test.want == nil) {
				t.Errorf("got %v, want %v; the tool ran: %v", err, test.want, ran)
			}
		})
	}
}
