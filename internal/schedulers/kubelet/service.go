package kubelet

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/schedulers/cdi"
)

// A service answers the kubelet's calls from the latest offer.
type service struct {
	pluginapi.UnimplementedDevicePluginServer
	nodes   cdi.NodesFunc
	options Options

	mu      sync.Mutex
	offer   *offer        // nil until the first one is published
	changed chan struct{} // closed and replaced when the list of devices changes
	streams int           // calls of ListAndWatch that are under way
	dropped bool          // the last of them has ended
}

func (s *service) currentOffer() *offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offer
}

// publish replaces the offer, and wakes the streams if the kubelet would see a difference.
func (s *service) publish(next *offer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offer == nil || !slices.EqualFunc(s.offer.ipus, next.ipus, sameToKubelet) {
		close(s.changed)
		s.changed = make(chan struct{})
	}
	s.offer = next
}

func sameToKubelet(a, b *ipu) bool {
	return a.Address == b.Address && a.offered() == b.offered() && a.numaNode() == b.numaNode()
}

// numaNode returns -1 if it is unknown.
func (i *ipu) numaNode() int {
	if i.NUMANode == nil {
		return -1
	}
	return *i.NUMANode
}

func pluginOptions() *pluginapi.DevicePluginOptions {
	return &pluginapi.DevicePluginOptions{GetPreferredAllocationAvailable: true}
}

// GetDevicePluginOptions tells the kubelet to ask which IPUs the plugin prefers.
func (*service) GetDevicePluginOptions(context.Context, *pluginapi.Empty) (*pluginapi.DevicePluginOptions, error) {
	return pluginOptions(), nil
}

// ListAndWatch sends the list of IPUs, and sends it again whenever it changes.
func (s *service) ListAndWatch(_ *pluginapi.Empty, stream pluginapi.DevicePlugin_ListAndWatchServer) error {
	s.countStreams(+1)
	defer s.countStreams(-1)
	for {
		s.mu.Lock()
		current := s.offer
		changed := s.changed
		s.mu.Unlock()

		if current != nil {
			if err := stream.Send(listOf(current)); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-stream.Context().Done():
			return nil
		}
	}
}

func (s *service) countStreams(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams += change
	s.dropped = s.streams == 0
}

// takeDropped reports whether the kubelet has stopped watching since the last call.
func (s *service) takeDropped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	dropped := s.dropped
	s.dropped = false
	return dropped
}

func listOf(o *offer) *pluginapi.ListAndWatchResponse {
	list := &pluginapi.ListAndWatchResponse{}
	for _, entry := range o.ipus {
		device := &pluginapi.Device{ID: entry.kubeletID(), Health: pluginapi.Unhealthy}
		if entry.offered() {
			device.Health = pluginapi.Healthy
		}
		if node := entry.numaNode(); node >= 0 {
			device.Topology = &pluginapi.TopologyInfo{Nodes: []*pluginapi.NUMANode{{ID: int64(node)}}}
		}
		list.Devices = append(list.Devices, device)
	}
	return list
}

// find returns the IPUs that the kubelet names, each once, by ascending id. The kubelet's own order varies.
// The offer may be nil.
func (o *offer) find(kubeletIDs []string) ([]*ipu, error) {
	if o == nil {
		return nil, status.Error(codes.Unavailable, "gc-device-plugin is still looking for IPUs")
	}
	found := make([]*ipu, len(kubeletIDs))
	for i, id := range kubeletIDs {
		found[i] = o.byID[id]
		if found[i] == nil {
			return nil, status.Errorf(codes.NotFound, "this node has no IPU at %.64q", id)
		}
	}
	slices.SortFunc(found, func(a, b *ipu) int { return a.ID - b.ID })
	return slices.Compact(found), nil
}
