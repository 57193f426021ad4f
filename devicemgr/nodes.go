package devicemgr

import (
	"fmt"
	"strings"

	"example.com/gctools/driver"
)

// Nodes returns every device node that a job needs to use an IPU, the main one first. Kubernetes, containers and
// Slurm all go by this. The error wraps driver.ErrUnsupported if the nodes are not known, or not there.
func (m *Manager) Nodes(d *Device) ([]string, error) {
	switch {
	case d.Address.Remote():
		return nil, fmt.Errorf("%w: %s is reached over the network, and has no device node", driver.ErrUnsupported, d)
	case d.Contact == Absent || d.NoDriver || d.InVM: // The node that it once had may be another card's by now.
		return nil, fmt.Errorf("%w: the IPU driver does not have %s, so it has no device node", driver.ErrUnsupported, d)
	case d.Node == "":
		return nil, driver.NameSDK.Errorf("%w: neither the driver nor an SDK says which /dev/ipuN is %s",
			driver.ErrUnsupported, d)
	}
	lister, ok := m.backend.(driver.NodeLister)
	if !ok {
		return []string{d.Node}, nil
	}
	nodes := lister.Nodes(d.Node)
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%w: %s of %s is missing; a container needs it passed in", driver.ErrUnsupported, d.Node, d)
	}
	return nodes, nil
}

// IPUsVariable is the environment variable that tells a job which IPUs are its own.
const IPUsVariable = "GC_IPUS"

// FormatAddresses writes the value of IPUsVariable, which Host.Select reads too: the addresses, with commas between.
func FormatAddresses(devices []Device) string {
	addresses := make([]string, len(devices))
	for i := range devices {
		addresses[i] = string(devices[i].Address)
	}
	return strings.Join(addresses, ",")
}
