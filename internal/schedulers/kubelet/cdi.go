package kubelet

import (
	"fmt"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"example.com/gctools/internal/schedulers/cdi"
)

// saveCDISpec writes the spec in which the container runtime looks up CDI devices. It is written at the start, and
// again for each allocation, since an IPU's nodes can change when its driver is loaded again.
func (s *service) saveCDISpec(o *offer) error {
	if s.options.CDIPath == "" {
		return nil
	}
	spec, _ := cdi.Spec(o.host, s.nodes) // An IPU that it leaves out is not offered.
	if spec == nil {
		return nil
	}
	if err := cdi.Save(s.options.CDIPath, spec); err != nil {
		return fmt.Errorf("cannot write the CDI spec: %w", err)
	}
	return nil
}

// addDevice gives a container an IPU, as a CDI device or as plain nodes.
func (s *service) addDevice(edits *pluginapi.ContainerAllocateResponse, entry *ipu, nodes []string) {
	if s.options.CDIPath != "" {
		edits.CdiDevices = append(edits.CdiDevices, &pluginapi.CDIDevice{Name: cdi.Name(entry.Address)})
		return
	}
	for _, node := range nodes {
		edits.Devices = append(edits.Devices, &pluginapi.DeviceSpec{HostPath: node, ContainerPath: node, Permissions: "rw"})
	}
}
