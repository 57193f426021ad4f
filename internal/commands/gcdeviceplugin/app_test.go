package gcdeviceplugin

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/hostproc"
	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
	"example.com/gctools/telemetry/allocation"
	"example.com/gctools/test/hosttree"
)

func TestSettingsThatAppearReachTheKubelet(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
	dir, err := os.MkdirTemp("", "kubelet") // short enough for a socket's path
	check(t, err)
	defer os.RemoveAll(dir)
	kubelet, err := kubelettest.Start(dir)
	check(t, err)
	defer kubelet.Stop()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	app := App()
	app.ErrWriter = io.Discard
	ended := make(chan error, 1)
	go func() { ended <- app.RunContext(ctx, []string{app.Name, "--root", host.Root, "--kubelet-dir", dir}) }()
	nextOffer := func() *pluginapi.ListAndWatchResponse {
		plugin, err := kubelet.NextPlugin(ctx)
		check(t, err)
		t.Cleanup(plugin.Close)
		stream, err := plugin.ListAndWatch(ctx, &pluginapi.Empty{})
		check(t, err)
		offer, err := stream.Recv()
		check(t, err)
		return offer
	}

	if offer := nextOffer(); len(offer.Devices) != 1 {
		t.Errorf("without settings it offers %v", offer)
	}
	const missing = "0000:ee:00.0"
	host.Put("etc/gctools/config.yaml", "expect: ["+string(host.IPUs[0].Address)+", "+missing+"]")
	offer := nextOffer()
	if unhealthy := kubelettest.Unhealthy(offer); len(unhealthy) != 1 || unhealthy[0] != missing {
		t.Errorf("with settings it offers %v", offer)
	}
	cancel()
	check(t, <-ended)
}

func TestPodsAreNotedAndMonitored(t *testing.T) {
	for flag, want := range map[string]string{"--cdi=false": "1", "--monitor=false": ""} {
		t.Run(flag, func(t *testing.T) {
			root, err := os.MkdirTemp("", "k") // short enough for a socket's path
			check(t, err)
			defer os.RemoveAll(root)
			host := hosttree.Write(root, hosttree.Options{Simple: true, IPUs: 1})
			host.Put("etc/gctools/config.yaml", "monitor_jobs: true")
			host.Put("var/lib/kubelet/device-plugins/.keep", "")
			host.Put("var/lib/kubelet/pod-resources/.keep", "")
			kubelet, err := kubelettest.Start(root + "/var/lib/kubelet/device-plugins")
			check(t, err)
			defer kubelet.Stop()

			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			ids := []string{string(host.IPUs[0].Address)}
			asked := make(chan struct{}, 2)
			pods := kubelettest.PodResources{Resource: "graphcore.ai/ipu", Given: func() []string {
				asked <- struct{}{}
				return ids
			}}
			stop, err := pods.Serve(root + "/var/lib/kubelet/pod-resources/kubelet.sock")
			check(t, err)
			defer stop()
			app := App()
			app.ErrWriter = t.Output()
			ended := make(chan error, 1)
			go func() { ended <- app.RunContext(ctx, []string{app.Name, "--root", root, flag}) }()

			plugin, err := kubelet.NextPlugin(ctx)
			check(t, err)
			defer plugin.Close()
			given, err := plugin.Allocate(ctx, &pluginapi.AllocateRequest{
				ContainerRequests: []*pluginapi.ContainerAllocateRequest{{DevicesIds: ids}},
			})
			check(t, err)
			if got := given.ContainerResponses[0].Envs["GCDA_MONITOR"]; got != want {
				t.Errorf("GCDA_MONITOR is %q, want %q", got, want)
			}
			for range 2 { // By the second question, the first answer has been noted.
				select {
				case <-asked:
				case <-ctx.Done():
				}
			}
			cancel()
			check(t, <-ended)
			notes, err := allocation.FolderIn(root + "/var/lib/gctools").Running(hostproc.BootID(root))
			if err != nil || len(notes) != 1 || notes[0].PodName != "train" || !notes[0].Has(host.IPUs[0].Address) {
				t.Errorf("the notes are %+v, %v", notes, err)
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
