// Package cdi describes a host's IPUs in the Container Device Interface, which podman, containerd and Docker read.
package cdi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"tags.cncf.io/container-device-interface/specs-go"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

const (
	// Kind stands before the = in a device's full name, as in graphcore.ai/ipu=3.
	Kind = "graphcore.ai/ipu"
	// Path is where the spec belongs. Every writer must use this one name, because an engine refuses a device that
	// two files of a folder describe. The folder is emptied at boot, when the nodes' numbers can change.
	Path = "/run/cdi/gctools.json"

	// version is the oldest that allows a name to start with a digit, and the newest that podman 4 reads.
	version = "0.5.0"
)

// NodesFunc is devicemgr.Manager.Nodes.
type NodesFunc func(*devicemgr.Device) ([]string, error)

// Spec returns a spec with a device for each id, address and group, and one named all.
//
// An IPU whose nodes are not known is left out, and so is a group that has one; leftOut says why. If that leaves no
// IPU, the spec is nil. No device sets GC_IPUS, because an engine keeps only the last value when it is given several.
func Spec(host *devicemgr.Host, nodesOf NodesFunc) (spec *specs.Spec, leftOut error) {
	spec = &specs.Spec{Version: version, Kind: Kind}
	add := func(name string, nodes []*specs.DeviceNode) {
		spec.Devices = append(spec.Devices, specs.Device{Name: name, ContainerEdits: specs.ContainerEdits{DeviceNodes: nodes}})
	}

	byID := map[int][]*specs.DeviceNode{}
	var all []*specs.DeviceNode
	var errs []error
	for i := range host.Devices {
		d := &host.Devices[i]
		paths, err := nodesOf(d)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		for _, path := range paths {
			byID[d.ID] = append(byID[d.ID], &specs.DeviceNode{Path: path})
		}
		add(strconv.Itoa(d.ID), byID[d.ID])
		add(string(d.Address), byID[d.ID])
		all = append(all, byID[d.ID]...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: no IPU has a device node:\n%w", driver.ErrUnsupported, errors.Join(errs...))
	}
	for _, group := range host.Groups {
		if nodes := nodesOfGroup(group, byID); nodes != nil {
			add(strconv.Itoa(group.ID), nodes)
		}
	}
	add("all", all)
	return spec, errors.Join(errs...)
}

// nodesOfGroup returns nil unless every member has its nodes.
func nodesOfGroup(group devicemgr.Group, byID map[int][]*specs.DeviceNode) []*specs.DeviceNode {
	var nodes []*specs.DeviceNode
	for _, id := range group.Members {
		if byID[id] == nil {
			return nil
		}
		nodes = append(nodes, byID[id]...)
	}
	return nodes
}

// Name returns the full name of an IPU's device.
func Name(address driver.Address) string { return Kind + "=" + string(address) }

// Encode writes a spec as JSON.
func Encode(w io.Writer, spec *specs.Spec) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(spec)
}

// Save replaces the file in one step, since an engine may read it at any time. It makes the folder if need be.
// Users who are not root run podman too, so all can read both.
func Save(path string, spec *specs.Spec) error {
	if err := userfile.MakePublicDir(filepath.Dir(path)); err != nil {
		return err
	}
	return userfile.WritePublic(path, func(w io.Writer) error { return Encode(w, spec) })
}
