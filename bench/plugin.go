package main

import (
	"context"
	"slices"
	"time"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/test/hosttree"
)

const (
	pluginFaults = 12
	// pluginTimeout ends a wait for a plugin that never answers.
	pluginTimeout = 15 * time.Minute
)

func benchPlugin(b *bench) {
	benchWithdrawals(b)
	b.report("Preferred allocation among 256 IPUs (slowest size)", milliseconds(b.timePreferences()))
}

// benchWithdrawals reports the longest delays. A fault on the bus counts from when it happens, and one that only the
// SDK knows from when the exporter's call of the SDK has ended.
func benchWithdrawals(b *bench) {
	host := b.idleHost(2 * pluginFaults)
	exporter := b.startExporter(host)
	defer exporter.stop()
	plugin := b.startPlugin(exporter)
	defer plugin.stop()

	var onBus, inSDK time.Duration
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
	b.report("A silent IPU is withdrawn (worst of 12)", milliseconds(onBus))
	b.report("An IPU with an SDK error is withdrawn (worst of 12)", milliseconds(inSDK))
	b.report("Peak memory, 24 IPUs, as on 64 cores", plugin.peakMemory())
}

// timePreferences returns the median time of a call, for the size of request at which that is highest.
func (b *bench) timePreferences() (slowest time.Duration) {
	host := b.idleHost(256)
	exporter := b.startExporter(host)
	defer exporter.stop()
	plugin := b.startPlugin(exporter)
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
	process
	client *kubelettest.Plugin
	stream pluginapi.DevicePlugin_ListAndWatchClient
	stop   func()
}

func (b *bench) startPlugin(exporter *exporterProcess) *pluginProcess {
	dir := b.dir()
	kubelet, err := kubelettest.Start(dir)
	check(err)
	ctx, cancel := context.WithTimeout(context.Background(), pluginTimeout)
	p := &pluginProcess{}
	p.cmd = prepare(exporter.beside("gc-device-plugin", "--kubelet-dir", dir))
	p.cmd.Env = append(p.cmd.Env, "GOMAXPROCS=64")
	p.stop = func() {
		p.process.stop()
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
