package host_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/host/socket"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
)

func TestAnOldIdleOfAnIPUPODIsReadAgain(t *testing.T) {
	t.Setenv(sdk.PartitionVariable, "p1")
	pod := hosttree.NewPod(4)
	tree := pod.AddHost(t.TempDir(), "a")
	tree.WaitForSDK()
	pod.Create("p1", 0, 1)
	var known *telemetry.Snapshot
	ask := func(context.Context, host.Question) (host.Answer, error) {
		if known == nil {
			return host.Answer{}, socket.ErrAbsent
		}
		own := *known
		own.Devices = slices.Clone(known.Devices)
		return host.Answer{Snapshot: &own}, nil
	}
	h, err := host.Open(host.Options{Root: tree.Root, SDKBin: tree.SDK.Dir, Ask: ask})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	known, err = h.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	pod.Hold("b", hosttree.Process{PID: 4242}, 0)

	for age, want := range map[time.Duration]driver.Use{-time.Hour: driver.Idle, 16 * time.Second: driver.Busy} {
		known.Devices[0].ReadAt = time.Now().Add(-age)
		watcher := h.Watch(t.Context())
		s, err := watcher.Look(t.Context(), driver.Current)
		watcher.Close()
		if err != nil || s.Devices[0].Use != want {
			t.Errorf("with an answer of the age %v, got %+v and %v, want %s", age, s, err, want)
		}
	}
}
