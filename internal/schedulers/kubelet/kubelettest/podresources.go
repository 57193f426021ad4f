package kubelettest

import (
	"context"
	"net"
	"strings"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

// PodResources plays the kubelet's pod resources API, for one resource.
type PodResources struct {
	podresources.UnimplementedPodResourcesListerServer
	Resource string
	// Offered returns the ids of the healthy devices, and Given those that a Kubernetes pod has.
	Offered, Given func() []string
	// Pods, if set, replaces Given. It returns the ids of each Kubernetes pod, by "namespace/name".
	Pods func() map[string][]string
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
	return func() {
		server.Stop()
		listener.Close() // The server may not have taken it yet.
	}, nil
}

// List shows the Pods, or else one Kubernetes pod that has all the devices that are given.
func (p *PodResources) List(
	context.Context, *podresources.ListPodResourcesRequest,
) (*podresources.ListPodResourcesResponse, error) {
	response := &podresources.ListPodResourcesResponse{}
	for fullName, ids := range p.pods() {
		namespace, name, _ := strings.Cut(fullName, "/")
		container := &podresources.ContainerResources{Name: "main", Devices: p.devices(ids)}
		response.PodResources = append(response.PodResources, &podresources.PodResources{
			Namespace: namespace, Name: name, Containers: []*podresources.ContainerResources{container},
		})
	}
	return response, nil
}

func (p *PodResources) pods() map[string][]string {
	if p.Pods != nil {
		return p.Pods()
	}
	return map[string][]string{"default/train": p.Given()}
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
