package kubelet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tags.cncf.io/container-device-interface/specs-go"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/schedulers/cdi"
	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/test/hosttree"
)

const errorState = "ipu error state"

func TestIPUsAreAdvertisedByAddressWithNUMAHints(t *testing.T) {
	n := newNode(t)
	n.IPUs[1].Set("numa_node", "1")
	n.IPUs[2].Set("numa_node", "-1")
	n.IPUs[1].Report("numa node", "1")
	n.IPUs[2].Report("numa node", "-1")
	list := n.start()

	registration := n.plugin.Registration
	if registration.ResourceName != "graphcore.ai/ipu" || !registration.Options.GetPreferredAllocationAvailable ||
		!n.plugin.Options.GetPreferredAllocationAvailable {
		t.Errorf("the registration is %v", registration)
	}
	if len(list.Devices) != 8 || kubelettest.Unhealthy(list) != nil {
		t.Fatalf("the first list is %v", list)
	}
	for id, device := range list.Devices {
		if device.ID != string(n.IPUs[id].Address) {
			t.Errorf("IPU %d is called %s", id, device.ID)
		}
	}
	if list.Devices[0].Topology.Nodes[0].ID != 0 || list.Devices[1].Topology.Nodes[0].ID != 1 || list.Devices[2].Topology != nil {
		t.Errorf("the hints are wrong in %v", list)
	}
}

func TestAContainerGetsExactlyItsNodes(t *testing.T) {
	n := newNode(t)
	n.Put("dev/ipu1_mem", "")
	n.Put("dev/ipu10", "")
	n.start()
	edits := must(n.allocate(n.addresses(6, 2, 6)...))

	var nodes []string
	for _, device := range edits.Devices {
		nodes = append(nodes, device.HostPath)
		if device.ContainerPath != device.HostPath || device.Permissions != "rw" {
			t.Errorf("the container gets %v", device)
		}
	}
	if want := []string{"/dev/ipu5", "/dev/ipu5_ex", "/dev/ipu1", "/dev/ipu1_ex", "/dev/ipu1_mem"}; !slices.Equal(nodes, want) {
		t.Errorf("the nodes are %v, want %v", nodes, want)
	}
	if want := map[string]string{"GC_IPUS": strings.Join(n.addresses(2, 6), ",")}; !maps.Equal(edits.Envs, want) {
		t.Errorf("the environment is %v, want %v", edits.Envs, want)
	}
	if edits.Mounts != nil || edits.CdiDevices != nil {
		t.Errorf("the container gets more: %v", edits)
	}
}

func TestCDIAndMonitorOptions(t *testing.T) {
	n := newNode(t)
	n.options.Monitor = true
	n.options.CDIPath = filepath.Join(n.Root, cdi.Path)
	n.start()
	check(os.Remove(n.options.CDIPath))
	edits := must(n.allocate(n.addresses(3)...))

	address := string(n.IPUs[3].Address)
	if edits.Devices != nil || len(edits.CdiDevices) != 1 || edits.CdiDevices[0].Name != "graphcore.ai/ipu="+address {
		t.Errorf("the container gets %v", edits)
	}
	if edits.Envs["GCDA_MONITOR"] != "1" || edits.Envs["GC_IPUS"] != address {
		t.Errorf("the environment is %v", edits.Envs)
	}
	var spec specs.Spec
	check(json.Unmarshal(must(os.ReadFile(n.options.CDIPath)), &spec))
	if spec.Version != "0.5.0" || !slices.ContainsFunc(spec.Devices, func(d specs.Device) bool { return d.Name == address }) {
		t.Errorf("the spec is %+v", spec)
	}
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	n := newNode(t)
	n.IPUs[1].Report(errorState, "parity error")
	n.start()
	check(os.Remove(n.Root + n.IPUs[2].Node))
	expect := func(want string, err error) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	for want, addresses := range map[string][]string{
		"names no IPU": nil, `no IPU at "0"`: {"0"}, "parity error": n.addresses(0, 1), "is missing": n.addresses(2),
	} {
		_, err := n.allocate(addresses...)
		expect(want, err)
	}
	for _, size := range []int32{-1, 0, 1, 4} {
		_, err := n.prefer(size, n.addresses(0, 1, 3, 4), n.addresses(3, 4))
		expect("when 3 are free and healthy, and 2 must be included", err)
	}
}

func TestAPairIsALinkedPair(t *testing.T) {
	n := newNode(t)
	n.start()
	groups := n.opened.Manager.Host().Groups
	broken := groups[0].Members[0]
	available := slices.DeleteFunc([]int{7, 6, 5, 4, 3, 2, 1, 0}, func(id int) bool { return id == broken })

	for size, want := range map[int32][]int{1: groups[0].Members[1:], 2: groups[1].Members, 4: groups[5].Members} {
		got := must(n.prefer(size, n.addresses(available...), nil))
		if !slices.Equal(got, n.addresses(slices.Sorted(slices.Values(want))...)) {
			t.Errorf("for %d it prefers %v, want the ids %v", size, got, want)
		}
	}
}

func TestAFailedIPUIsWithdrawnAloneAndReturns(t *testing.T) {
	n := newNode(t)
	n.start()
	ipu := n.IPUs[2]
	for _, fault := range []struct {
		name       string
		begin, end func()
	}{
		{"error", func() { ipu.Report(errorState, "parity error") }, func() { ipu.Report(errorState, "") }},
		{"lost", ipu.Remove, ipu.Insert},
		{"silent", ipu.Silence, ipu.Insert},
		{"no driver", func() { ipu.Bind("") }, func() { ipu.Bind("ipu_driver") }},
		{"in a VM", func() { ipu.Bind("vfio-pci") }, func() { ipu.Bind("ipu_driver") }},
		{"no node", func() { check(os.Remove(n.Root + ipu.Node)) }, func() { n.Put(ipu.Node, "") }},
	} {
		fault.begin()
		n.expectWithdrawn(fault.name, 2)
		must(n.allocate(n.addresses(3)...))
		fault.end()
		n.expectWithdrawn("after " + fault.name)
	}
	ipu.Set("current_link_width", "1")
	n.expectWithdrawn("degraded")
}

func TestThePluginNoticesFaultsAndHoldersByItself(t *testing.T) {
	n := newNode(t)
	n.realPace = true
	n.start()
	n.IPUs[0].Hold(hosttree.Process{PID: 40})
	n.IPUs[1].Report(errorState, "parity error")
	n.IPUs[2].Silence()
	for {
		list, err := n.stream.Recv()
		if err != nil {
			t.Fatalf("the three IPUs were not withdrawn: %v", err)
		}
		if slices.Equal(kubelettest.Unhealthy(list), n.addresses(0, 1, 2)) {
			return
		}
	}
}

func TestOnlyAHolderOutsideKubernetesWithdraws(t *testing.T) {
	n := newNode(t)
	n.start()
	n.IPUs[0].Hold(hosttree.Process{PID: 40, Cgroup: podCgroup})
	n.IPUs[1].Hold(hosttree.Process{PID: 41, Cgroup: "/user.slice"})
	n.IPUs[2].Hold(hosttree.Process{PID: 42, Cgroup: "/system.slice/docker-" + strings.Repeat("ab", 32) + ".scope"})
	n.IPUs[3].Hold(hosttree.Process{PID: 43, Command: "gc-inventory"})
	n.expectWithdrawn("held", 1, 2)
	n.End(41)
	n.expectWithdrawn("one has ended", 2)
}

func TestAFailingSDKWithdrawsNoneAndRestoresNone(t *testing.T) {
	n := newNode(t)
	n.IPUs[1].Report(errorState, "parity error")
	n.IPUs[2].Silence()
	n.start()
	n.expectWithdrawn("at first", 1, 2)

	repair := n.breakSDK()
	n.expectWithdrawn("when the SDK begins to fail", 1, 2)
	n.IPUs[1].Report(errorState, "")
	n.IPUs[2].Insert()
	n.expectWithdrawn("while the SDK fails", 1, 2)
	repair()
	n.expectWithdrawn("when it answers again")
}

func TestARestartForgetsNoFault(t *testing.T) {
	n := newNode(t)
	n.IPUs[1].Report(errorState, "parity error")
	n.start()
	n.stopPlugin()
	n.kubelet.Stop()

	repair := n.breakSDK()
	if got := kubelettest.Unhealthy(n.start()); !slices.Equal(got, n.addresses(1)) {
		t.Fatalf("the first list withdraws %v", got)
	}
	repair()
	n.IPUs[1].Report(errorState, "N/A")
	n.expectWithdrawn("while the SDK gives no value", 1)
	n.IPUs[1].Report(errorState, "")
	n.expectWithdrawn("once it is seen healthy")
}

func TestADamagedListOfWithdrawalsDoesNotStopThePlugin(t *testing.T) {
	n := newNode(t)
	path := filepath.Join(n.options.Dir, withdrawalsFile)
	check(os.Mkdir(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(`{"0000`), 0o644))
	if list := n.start(); len(list.Devices) != 8 {
		t.Errorf("the list is %v", list)
	}
}

func TestThePluginRegistersWheneverTheKubeletNeedsIt(t *testing.T) {
	n := newNode(t)
	n.startPlugin()
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"the kubelet starts late", n.startKubelet},
		{"it restarts", func() {
			n.kubelet.Stop()
			n.startKubelet()
		}},
		{"it hangs up", func() { n.plugin.Close() }},
		{"the socket is removed", func() { check(os.Remove(filepath.Join(n.options.Dir, socketName))) }},
	} {
		step.do()
		if list := n.connect(); len(list.Devices) != 8 || kubelettest.Unhealthy(list) != nil {
			t.Fatalf("after %s, the list is %v", step.name, list)
		}
	}
}

func TestASecondPluginIsRefused(t *testing.T) {
	n := newNode(t)
	n.start()
	err := n.newPlugin().Run(n.ctx)
	if !strings.Contains(fmt.Sprint(err), "another gc-device-plugin") {
		t.Errorf("the error is %v", err)
	}
	must(n.allocate(n.addresses(0)...))

	n.stopPlugin()
	if _, err := os.Stat(filepath.Join(n.options.Dir, socketName)); err == nil {
		t.Error("the socket is left")
	}
}

func TestTheIPUsOfAnIPUPODAreNotOffered(t *testing.T) {
	n := newNode(t)
	n.SDK.SetDevices(slices.Concat(n.Inventory(), hosttree.PodInventory(12)[8:]))
	list := n.start()
	if all := n.opened.Manager.Host().Devices; len(list.Devices) != 8 || len(all) != 12 {
		t.Errorf("%d of %d IPUs are offered", len(list.Devices), len(all))
	}
}

func TestAnIPUIsWithdrawnDuringAReset(t *testing.T) {
	d := devicemgr.Device{
		Contact: devicemgr.Answering, Resetting: true,
		Health: devicemgr.Degraded, Findings: []devicemgr.Finding{{Code: devicemgr.Resetting}},
	}
	if got := withdrawalOf(&d, &devicemgr.Host{}, withdrawal{}); got.Cause != devicemgr.Resetting {
		t.Errorf("the withdrawal is %+v", got)
	}
}

func TestWithHidepidNoMessageNamesAHolder(t *testing.T) {
	n := newNode(t)
	var log bytes.Buffer
	n.options.Log = slog.New(slog.NewTextHandler(&log, nil))
	n.Put("proc/mounts", "proc /proc proc rw,hidepid=2 0 0")
	n.IPUs[0].Hold(hosttree.Process{PID: 40, Command: "private-model"})
	n.IPUs[1].Report("user process id", "40")
	n.start()
	_, hidden := n.allocate(n.addresses(0)...)
	n.stopPlugin()
	text := fmt.Sprint(hidden, &log)
	if hidden == nil || strings.Contains(text, "private-model") ||
		!strings.Contains(text, string(heldOutside)) || !strings.Contains(text, "Cannot tell whether") {
		t.Errorf("the refusal and the log are:\n%s", text)
	}
	if mode := must(os.Stat(filepath.Join(n.options.Dir, withdrawalsFile))).Mode(); mode != 0o600 {
		t.Errorf("the saved withdrawals have mode %v", mode)
	}
}
