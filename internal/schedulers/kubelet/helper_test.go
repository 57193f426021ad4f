package kubelet

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
)

const podCgroup = "/kubepods/pod7c9e6679-7425-40de-944b-e07fc1f90ae7/c"

// A node is a host like a real one, with a kubelet and the plugin. The test says when the sources are asked.
type node struct {
	*hosttree.Host
	t       *testing.T
	ctx     context.Context
	options Options
	// realPace makes the plugin ask the sources itself.
	realPace bool

	opened     *host.Host
	stopPlugin func()
	kubelet    *kubelettest.Kubelet
	plugin     *kubelettest.Plugin
	stream     pluginapi.DevicePlugin_ListAndWatchClient
	markerHeld bool
}

// newNode makes a host with eight IPUs on C2 cards, on which nothing runs yet.
func newNode(t *testing.T) *node {
	t.Parallel()
	dir := must(os.MkdirTemp("", "kubelet")) // t.TempDir can be too long for a socket
	t.Cleanup(func() { os.RemoveAll(dir) })
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	tree := hosttree.Write(t.TempDir(), hosttree.Options{Board: "C2", IPUs: 8})
	tree.WaitForSDK()
	tree.Put("run/lock/.keep", "")
	return &node{Host: tree, t: t, ctx: ctx, options: Options{
		Dir: dir, ResourceName: DefaultResourceName,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
}

// start starts the kubelet and the plugin, and returns the first list.
func (n *node) start() *pluginapi.ListAndWatchResponse {
	n.startKubelet()
	n.startPlugin()
	return n.connect()
}

func (n *node) startKubelet() {
	n.kubelet = must(kubelettest.Start(n.options.Dir))
	n.t.Cleanup(n.kubelet.Stop)
}

func (n *node) newPlugin() *Plugin {
	opened := must(host.Open(host.Options{Root: n.Root, SDKBin: n.SDK.Dir}))
	n.t.Cleanup(func() { opened.Close() })
	n.opened = opened
	n.options.Conceal = opened.Conceal
	watcher := opened.Watch(n.ctx)
	n.t.Cleanup(watcher.Close)
	plugin := New(watcher, opened.Manager.Nodes, n.options)
	if !n.realPace {
		plugin.watcher = lastSurvey{opened.Manager}
		plugin.period = 10 * time.Millisecond
	}
	return plugin
}

// lastSurvey asks no source, so the plugin never sees a change that the test has only half made.
type lastSurvey struct{ manager *devicemgr.Manager }

func (l lastSurvey) Look(ctx context.Context, _ driver.Search) (*telemetry.Snapshot, error) {
	if l.manager.Host().Sources.Holders.Time.IsZero() {
		must(l.manager.Survey(ctx))
	}
	return &telemetry.Snapshot{Host: l.manager.Host()}, nil
}

func (n *node) startPlugin() {
	plugin := n.newPlugin()
	ctx, cancel := context.WithCancel(n.ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := plugin.Run(ctx); err != nil {
			n.t.Error(err)
		}
	})
	n.stopPlugin = func() {
		cancel()
		running.Wait()
	}
	n.t.Cleanup(n.stopPlugin)
}

// connect waits for a registration, and returns the first list.
func (n *node) connect() *pluginapi.ListAndWatchResponse {
	n.plugin = must(n.kubelet.NextPlugin(n.ctx))
	n.t.Cleanup(n.plugin.Close)
	n.stream = must(n.plugin.ListAndWatch(n.ctx, &pluginapi.Empty{}))
	return must(n.stream.Recv())
}

// expectWithdrawn checks the list that the kubelet has once the plugin has seen every change so far. To know when
// that is, it takes or frees the last IPU, and waits for that to show.
func (n *node) expectWithdrawn(when string, ids ...int) {
	n.t.Helper()
	const markerPID = 999
	marker := n.IPUs[len(n.IPUs)-1]
	must(n.opened.Manager.Survey(n.ctx))
	n.markerHeld = !n.markerHeld
	if n.markerHeld {
		marker.Hold(hosttree.Process{PID: markerPID})
	} else {
		n.End(markerPID)
	}
	must(n.opened.Manager.Survey(n.ctx))

	for {
		got := kubelettest.Unhealthy(must(n.stream.Recv()))
		if slices.Contains(got, string(marker.Address)) != n.markerHeld {
			continue
		}
		got = slices.DeleteFunc(got, func(id string) bool { return id == string(marker.Address) })
		if want := n.addresses(ids...); !slices.Equal(got, want) {
			n.t.Fatalf("%s: withdrawn are %v, want %v", when, got, want)
		}
		return
	}
}

func (n *node) addresses(ids ...int) []string {
	var addresses []string
	for _, id := range ids {
		addresses = append(addresses, string(n.IPUs[id].Address))
	}
	return addresses
}

func (n *node) allocate(addresses ...string) (*pluginapi.ContainerAllocateResponse, error) {
	response, err := n.plugin.Allocate(n.ctx, &pluginapi.AllocateRequest{
		ContainerRequests: []*pluginapi.ContainerAllocateRequest{{DevicesIds: addresses}},
	})
	if err != nil {
		return nil, err
	}
	return response.ContainerResponses[0], nil
}

func (n *node) prefer(size int32, available, required []string) ([]string, error) {
	response, err := n.plugin.GetPreferredAllocation(n.ctx, &pluginapi.PreferredAllocationRequest{
		ContainerRequests: []*pluginapi.ContainerPreferredAllocationRequest{
			{AllocationSize: size, AvailableDeviceIDs: available, MustIncludeDeviceIDs: required},
		},
	})
	if err != nil {
		return nil, err
	}
	return response.ContainerResponses[0].DeviceIDs, nil
}

// breakSDK makes gc-inventory fail until repair is called.
func (n *node) breakSDK() (repair func()) {
	n.SDK.SetTool("gc-inventory", "exit 1")
	return func() { n.SDK.SetTool("gc-inventory", `cat "${0%/*}/inventory.json"`) }
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
