package kubelet

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/schedulers"
)

// GetPreferredAllocation chooses the IPUs for each container, from those that the kubelet has free.
func (s *service) GetPreferredAllocation(
	_ context.Context, request *pluginapi.PreferredAllocationRequest,
) (*pluginapi.PreferredAllocationResponse, error) {
	current := s.currentOffer()
	response := &pluginapi.PreferredAllocationResponse{}
	for _, container := range request.ContainerRequests {
		chosen, err := current.choose(container)
		if err != nil {
			return nil, err
		}
		response.ContainerResponses = append(response.ContainerResponses,
			&pluginapi.ContainerPreferredAllocationResponse{DeviceIDs: chosen})
	}
	return response, nil
}

func (o *offer) choose(request *pluginapi.ContainerPreferredAllocationRequest) ([]string, error) {
	required, err := o.find(request.MustIncludeDeviceIDs)
	if err != nil {
		return nil, err
	}
	free, err := o.find(slices.Concat(request.AvailableDeviceIDs, request.MustIncludeDeviceIDs))
	if err != nil {
		return nil, err
	}
	// The kubelet may not have heard of a withdrawal yet.
	free = slices.DeleteFunc(free, func(i *ipu) bool { return !i.offered() && !slices.Contains(required, i) })

	size := int(request.AllocationSize)
	if size < max(1, len(required)) || size > len(free) {
		return nil, status.Errorf(codes.InvalidArgument,
			"cannot choose %d IPUs when %d are free and healthy, and %d must be included", size, len(free), len(required))
	}
	isChosen := setOf(prefer(o.host.Groups, idsOf(free), idsOf(required), size))
	chosen := make([]string, 0, size)
	for _, entry := range free {
		if isChosen[entry.ID] {
			chosen = append(chosen, entry.kubeletID())
		}
	}
	return chosen, nil
}

func idsOf(ipus []*ipu) []int {
	ids := make([]int, len(ipus))
	for i, entry := range ipus {
		ids[i] = entry.ID
	}
	return ids
}

// Allocate says what each container needs in order to use its IPUs.
func (s *service) Allocate(_ context.Context, request *pluginapi.AllocateRequest) (*pluginapi.AllocateResponse, error) {
	current := s.currentOffer()
	response := &pluginapi.AllocateResponse{}
	for _, container := range request.ContainerRequests {
		edits, err := s.allocate(current, container.DevicesIds)
		if err != nil {
			s.options.Log.Warn("Refused IPUs to a container", "err", status.Convert(err).Message())
			return nil, err
		}
		s.options.Log.Info("Gave IPUs to a container", "addresses", edits.Envs[devicemgr.IPUsVariable])
		response.ContainerResponses = append(response.ContainerResponses, edits)
	}
	return response, nil
}

func (s *service) allocate(current *offer, kubeletIDs []string) (*pluginapi.ContainerAllocateResponse, error) {
	ipus, err := current.find(kubeletIDs)
	if err != nil {
		return nil, err
	}
	if len(ipus) == 0 {
		return nil, status.Error(codes.InvalidArgument, "the request names no IPU")
	}
	edits := &pluginapi.ContainerAllocateResponse{Envs: map[string]string{}}
	var devices []devicemgr.Device
	for _, entry := range ipus {
		if !entry.offered() {
			return nil, status.Errorf(codes.FailedPrecondition, "%s is withdrawn: %s",
				entry.Device, entry.withdrawal.explain(s.options.Conceal))
		}
		nodes, err := s.nodes(entry.Device)
		if err != nil {
			return nil, status.Error(codes.FailedPrecondition, err.Error())
		}
		s.addDevice(edits, entry, nodes)
		devices = append(devices, *entry.Device)
	}
	edits.Envs[devicemgr.IPUsVariable] = devicemgr.FormatAddresses(devices)
	if s.options.Monitor { // The kubelet puts the container's own variables after these, so they win.
		edits.Envs[schedulers.MonitorVariable] = "1"
	}
	return edits, s.saveCDISpec(current)
}
