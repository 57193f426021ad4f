package kubelet

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry/allocation"
)

// A podLister asks one run of the kubelet which IPUs each Kubernetes pod has. The device plugin API does not say.
type podLister struct {
	socket     string
	file       fs.FileInfo // the socket, as it was at first
	connected  time.Time
	connection *grpc.ClientConn
}

func newPodLister(socket string) (*podLister, error) {
	file, err := os.Stat(socket)
	if err != nil {
		return nil, err
	}
	connection, err := connect(socket)
	if err != nil {
		return nil, err
	}
	return &podLister{socket: socket, file: file, connected: time.Now(), connection: connection}, nil
}

// started returns when the kubelet started, since it makes its socket anew each time.
func (l *podLister) started() time.Time { return l.file.ModTime() }

func (l *podLister) hasRestarted() bool {
	file, err := os.Stat(l.socket)
	return err != nil || !os.SameFile(file, l.file) || !file.ModTime().Equal(l.started())
}

// list returns the Kubernetes pods that have some of the resource, with only their names and devices.
func (l *podLister) list(ctx context.Context, resource string) ([]allocation.Allocation, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	client := podresources.NewPodResourcesListerClient(l.connection)
	answer, err := client.List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return nil, err
	}
	var pods []allocation.Allocation
	for _, pod := range answer.PodResources {
		if devices := devicesOf(pod, resource); len(devices) > 0 {
			pods = append(pods, allocation.Allocation{
				PodNamespace: driver.Printable(pod.Namespace), PodName: driver.Printable(pod.Name), Devices: devices,
			})
		}
	}
	return pods, nil
}

// devicesOf goes by the resource's name, because the plugins of network cards use PCI addresses too.
func devicesOf(pod *podresources.PodResources, resource string) []driver.Address {
	var devices []driver.Address
	for _, container := range pod.Containers {
		for _, list := range container.Devices {
			for _, id := range list.DeviceIds {
				if address, ok := driver.ParseAddress(id); ok && list.ResourceName == resource {
					devices = append(devices, address)
				}
			}
		}
	}
	slices.Sort(devices)
	return slices.Compact(devices)
}

// hasPod reports whether a list has the same Kubernetes pod with the same IPUs.
func hasPod(list []allocation.Allocation, pod *allocation.Allocation) bool {
	return slices.ContainsFunc(list, func(other allocation.Allocation) bool {
		return other.PodNamespace == pod.PodNamespace && other.PodName == pod.PodName &&
			slices.Equal(other.Devices, pod.Devices)
	})
}

func samePods(a, b []allocation.Allocation) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(pod allocation.Allocation) bool { return !hasPod(b, &pod) })
}
