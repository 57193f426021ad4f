package kubelet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/status"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"example.com/gctools/driver"
	"example.com/gctools/internal/schedulers"
)

const askTimeout = 15 * time.Second

// Ask asks the kubelet's pod resources API which IPUs it offers and has given out, under any resource name.
func Ask(ctx context.Context, socket string) (schedulers.KubeletAccount, error) {
	var account schedulers.KubeletAccount
	offered, given, err := askDevices(ctx, socket)
	if err != nil {
		return account, fmt.Errorf("the kubelet does not answer at %s: %s", socket, status.Convert(err).Message())
	}
	account.Offered, err = addressesIn(offered)
	if err != nil {
		return account, err
	}
	account.Given, err = addressesIn(given)
	return account, err
}

func askDevices(ctx context.Context, socket string) (offered, given []*podresources.ContainerDevices, err error) {
	connection, err := connect(socket)
	if err != nil {
		return nil, nil, err
	}
	defer connection.Close()
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	client := podresources.NewPodResourcesListerClient(connection)
	allocatable, err := client.GetAllocatableResources(ctx, &podresources.AllocatableResourcesRequest{})
	if err != nil {
		return nil, nil, err
	}
	pods, err := client.List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return nil, nil, err
	}
	for _, pod := range pods.PodResources {
		for _, container := range pod.Containers {
			given = append(given, container.Devices...)
		}
	}
	return allocatable.Devices, given, nil
}

// addressesIn fails if another plugin hands out the IPUs, since its names for them are not known.
func addressesIn(lists []*podresources.ContainerDevices) ([]driver.Address, error) {
	addresses := []driver.Address{}
	for _, list := range lists {
		for _, id := range list.DeviceIds {
			if address, ok := driver.ParseAddress(id); ok {
				addresses = append(addresses, address)
			} else if strings.Contains(list.ResourceName, "graphcore") {
				return nil, fmt.Errorf("the kubelet has %s from a plugin other than gc-device-plugin",
					driver.Printable(list.ResourceName))
			}
		}
	}
	return addresses, nil
}
