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

// A Job is one that runs, with its devices on one node.
type Job struct {
	Identity
	Devices []GresDevice
	Nodes   int // on which it has the resource
}

// Job asks the controller about a running job. It returns an error if any of its devices is in doubt.
func (l *Lookup) Job(ctx context.Context, id string) (*Job, error) {
	record, err := l.Scontrol.job(ctx, id)
	if err != nil {
		return nil, err
	}
	resources, _, err := record.on(l.Node)
	if err != nil {
		return nil, err
	}
	shares, err := parseShares(resources, l.Resource)
	job := &Job{Identity: record.Identity, Nodes: record.countNodesWith(l.Resource)}
	if len(shares) > 0 {
		job.Devices, err = l.devicesIn(ctx, shares)
	}
	return job, err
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
