package gcdeviceplugin

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/schedulers/kubelet/kubelettest"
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

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
