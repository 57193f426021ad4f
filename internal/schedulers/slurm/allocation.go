package slurm

import (
	"context"
	"fmt"
	"strings"
)

// A Lookup finds the devices that jobs have on one node.
type Lookup struct {
	Scontrol Scontrol
	Node     string
	Resource string // the Name in gres.conf
	// GresConf returns the path of gres.conf. It is called only for a job that has the resource.
	GresConf func() (string, error)
}

// Devices returns a running job's devices. It returns an error, and no devices, if any of them is in doubt.
func (l *Lookup) Devices(ctx context.Context, job string) ([]GresDevice, error) {
	shares, err := l.Scontrol.Shares(ctx, job, l.Node, l.Resource)
	if err != nil || len(shares) == 0 {
		return nil, err
	}
	return l.devicesIn(ctx, shares)
}

func (l *Lookup) devicesIn(ctx context.Context, shares []Share) ([]GresDevice, error) {
	path, err := l.GresConf()
	if err != nil {
		return nil, err
	}
	all, err := ReadGresConf(path, l.Node, l.Resource)
	if err != nil {
		return nil, err
	}
	if l.Resource == GPUResource {
		sortAsGPUs(all)
	} else if hasSeveralTypes(all) {
		node, err := l.Scontrol.Node(ctx, l.Node)
		if err != nil {
			return nil, err
		}
		all = inIndexOrder(all, parseResources(node.Gres, l.Resource))
	}
	devices, err := pick(all, shares)
	if err != nil {
		return nil, fmt.Errorf("%s does not match what Slurm says of %s on %s: %w; restart slurmd after changing it",
			path, l.Resource, l.Node, err)
	}
	return devices, nil
}

func pick(all []GresDevice, shares []Share) ([]GresDevice, error) {
	var devices []GresDevice
	for _, share := range shares {
		for _, index := range share.Indices {
			if index >= len(all) {
				return nil, fmt.Errorf("the job has index %d, and the file has %d devices", index, len(all))
			}
			device := all[index]
			if share.Type != "" && device.Type != "" && !strings.EqualFold(share.Type, device.Type) {
				return nil, fmt.Errorf("index %d is a %s to Slurm, and a %s in the file", index, share.Type, device.Type)
			}
			devices = append(devices, device)
		}
	}
	return devices, nil
}
