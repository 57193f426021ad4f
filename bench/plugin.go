package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/test/hosttree"
)

const (
	pluginWatchTime = 90 * time.Second
	pluginFaults    = 12
)

func benchPlugin(b *bench) {
	var watching sync.WaitGroup
	var load, memory, sdkCalls figure
	watching.Go(func() { load, memory, sdkCalls = b.pluginBesideExporter() })
	onBus, inSDK := b.timeWithdrawals()
	watching.Wait()

	reportLimit("An IPU stops answering, until the kubelet's stream says so (worst of 12)", milliseconds(onBus), 2000)
	reportLimit("The exporter's SDK reports an error, until the stream says so (worst of 12)", milliseconds(inSDK), 2000)
	reportLimit("Processor beside an exporter, 16 IPUs, 10,000 processes", load, 0.1)
	reportLimit("Resident memory, the same, as on 64 cores", memory, 20)
	reportLimit("SDK calls of its own, the same", sdkCalls, 0)
	reportLimit("Preferred allocation among 256 IPUs, with the gRPC call (slowest size)", milliseconds(b.timePreferences()), 1)
}

// realisticTree returns a host of its own that is like a real one, on which Kubernetes pods hold every other IPU.
func (b *bench) realisticTree(ipus, processes int) *hosttree.Host {
	host := hosttree.Write(b.dir(), hosttree.Options{Board: "C2", IPUs: ipus, Processes: processes, Others: 200})
	host.CountReferences()
	host.Put("var/lib/gctools/.keep", "")
	for id := 0; id < ipus; id += 2 {
		uid := fmt.Sprintf("7c9e6679-7425-40de-944b-%012d", id)
		host.Put("var/log/pods/ml_train_"+uid+"/main/0.log", "")
		host.IPUs[id].Hold(hosttree.Process{PID: 5000 + id, Cgroup: "/kubepods/pod" + uid})
	}
	return host
}

// startExporterWithSDK starts an exporter that runs the host's SDK.
func (b *bench) startExporterWithSDK(host *hosttree.Host) *exporterProcess {
	return b.startServer(host, "ipu_up{", nil, b.command("gc-exporter", "--root", host.Root, "--sdk-bin", host.SDK.Dir))
}

// pluginBesideExporter measures a plugin that could run the SDK itself. The stand-in notes who calls it.
func (b *bench) pluginBesideExporter() (load, memory, sdkCalls figure) {
	host := b.realisticTree(16, 10_000)
	host.SDK.SetTool("gc-inventory", `echo $PPID >>"${0%/*}/callers"; cat "${0%/*}/inventory.json"`)
	exporter := b.startExporterWithSDK(host)
	defer exporter.stop()
	plugin := b.startPlugin(host, "--sdk-bin", host.SDK.Dir)
	defer plugin.stop()

	start := time.Now()
	before := plugin.processorSeconds()
	time.Sleep(pluginWatchTime)
	share := (plugin.processorSeconds() - before) / time.Since(start).Seconds()

	callers, err := os.ReadFile(filepath.Join(host.SDK.Dir, "callers"))
	check(err)
	others := slices.DeleteFunc(strings.Fields(string(callers)), func(pid string) bool {
		return pid == strconv.Itoa(exporter.cmd.Process.Pid)
	})
	return figure{100 * share, "% of a core"}, plugin.resident(), figure{float64(len(others)), "calls"}
}

// timeWithdrawals returns the longest delays. A fault on the bus counts from when it happens, and one that only the
// SDK knows from when the exporter's call of the SDK has ended.
func (b *bench) timeWithdrawals() (onBus, inSDK time.Duration) {
	host := b.realisticTree(2*pluginFaults, 0)
	exporter := b.startExporterWithSDK(host)
	defer exporter.stop()
	plugin := b.startPlugin(host, "--sdk-bin", host.SDK.Dir)
	defer plugin.stop()

	for i, ipu := range host.IPUs[:pluginFaults] {
		time.Sleep(time.Duration(i) * 2 * time.Second / pluginFaults) // so that the faults fall all over the plugin's period
		ipu.Silence()
		onBus = max(onBus, plugin.timeWithdrawal(ipu))
	}
	for _, ipu := range host.IPUs[pluginFaults:] {
		calls := len(host.SDK.Calls())
		ipu.Report("ipu error state", "parity error")
		for len(host.SDK.Calls()) == calls {
			time.Sleep(5 * time.Millisecond)
		}
		inSDK = max(inSDK, plugin.timeWithdrawal(ipu))
	}
	return onBus, inSDK
}

// timePreferences returns the median time of a call, for the size of request at which that is highest.
func (b *bench) timePreferences() (slowest time.Duration) {
	host := b.realisticTree(256, 0)
	plugin := b.startPlugin(host, "--sdk-bin", host.SDK.Dir)
	defer plugin.stop()
	var available []string
	for _, ipu := range host.IPUs {
		available = append(available, string(ipu.Address))
	}
	for _, size := range []int32{1, 2, 3, 16, 255} {
		request := &pluginapi.PreferredAllocationRequest{
			ContainerRequests: []*pluginapi.ContainerPreferredAllocationRequest{{AvailableDeviceIDs: available, AllocationSize: size}},
		}
		var times []time.Duration
		for range 501 {
			start := time.Now()
			_, err := plugin.client.GetPreferredAllocation(context.Background(), request)
			times = append(times, time.Since(start))
			check(err)
		}
		slowest = max(slowest, median(times))
	}
	return slowest
}

// A pluginProcess is a running gc-device-plugin, with a kubelet that watches it.
type pluginProcess struct {
	exporterProcess // for measuring and stopping the process
	client          *kubelettest.Plugin
	stream          pluginapi.DevicePlugin_ListAndWatchClient
	stop            func()
}

func (b *bench) startPlugin(host *hosttree.Host, args ...string) *pluginProcess {
	dir := b.dir()
	kubelet, err := kubelettest.Start(dir)
	check(err)
	ctx, cancel := context.WithTimeout(context.Background(), 5*pluginWatchTime)
	command := append(b.command("gc-device-plugin", "--root", host.Root, "--kubelet-dir", dir), args...)
	p := &pluginProcess{}
	p.cmd = exec.CommandContext(ctx, command[0], command[1:]...)
	p.cmd.Env = append(os.Environ(), "GOMAXPROCS=64")
	p.stop = func() {
		p.exporterProcess.stop()
		kubelet.Stop()
		cancel()
	}
	check(p.cmd.Start())

	p.client, err = kubelet.NextPlugin(ctx)
	check(err)
	p.stream, err = p.client.ListAndWatch(ctx, &pluginapi.Empty{})
	check(err)
	_, err = p.stream.Recv()
	check(err)
	return p
}

// timeWithdrawal waits for a list in which the IPU is unhealthy.
func (p *pluginProcess) timeWithdrawal(ipu *hosttree.IPU) time.Duration {
	start := time.Now()
	for {
		list, err := p.stream.Recv()
		check(err)
		if slices.Contains(kubelettest.Unhealthy(list), string(ipu.Address)) {
			return time.Since(start)
		}
	}
}
