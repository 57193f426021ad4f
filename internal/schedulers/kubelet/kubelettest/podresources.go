package kubelettest

import (
	"context"
	"net"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

// PodResources plays the kubelet's pod resources API, for one resource.
type PodResources struct {
	podresources.UnimplementedPodResourcesListerServer
	Resource string
	// Offered returns the ids of the healthy devices, and Given those that a Kubernetes pod has.
	Offered, Given func() []string
}

// Serve listens on a socket until stop is called.
func (p *PodResources) Serve(socket string) (stop func(), err error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	server := grpc.NewServer()
	podresources.RegisterPodResourcesListerServer(server, p)
	go func() { _ = server.Serve(listener) }() // It ends at stop.
	return server.Stop, nil
}

// List shows one Kubernetes pod, which has all the devices that are given.
func (p *PodResources) List(
	context.Context, *podresources.ListPodResourcesRequest,
) (*podresources.ListPodResourcesResponse, error) {
	container := &podresources.ContainerResources{Name: "main", Devices: p.devices(p.Given())}
	pod := &podresources.PodResources{Name: "train", Containers: []*podresources.ContainerResources{container}}
	return &podresources.ListPodResourcesResponse{PodResources: []*podresources.PodResources{pod}}, nil
}

// GetAllocatableResources leaves out unhealthy devices, as the real kubelet does.
func (p *PodResources) GetAllocatableResources(
	context.Context, *podresources.AllocatableResourcesRequest,
) (*podresources.AllocatableResourcesResponse, error) {
	return &podresources.AllocatableResourcesResponse{Devices: p.devices(p.Offered())}, nil
}

func (p *PodResources) devices(ids []string) []*podresources.ContainerDevices {
	return []*podresources.ContainerDevices{{ResourceName: p.Resource, DeviceIds: ids}}
}
