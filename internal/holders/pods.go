package holders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/gctools/driver"
)

// The kubelet names its log folders and links after the Kubernetes pods, whose names cannot contain "_".
const (
	podLogsDir       = "var/log/pods"       // NAMESPACE_NAME_UID
	containerLogsDir = "var/log/containers" // NAME_NAMESPACE_CONTAINER-ID.log
)

type podName struct{ namespace, name string }

// pods finds the names of Kubernetes pods without asking the kubelet, which would need gRPC and root.
type pods struct {
	root string

	mu    sync.Mutex
	names map[string]podName // by the pod's UID, and by the id of each of its containers
}

// name sets the namespace and name of a holder's Kubernetes pod, if they can be found. A static pod has a hash of its
// manifest for a UID, in its cgroup and in its folder alike.
func (p *pods) name(holder *driver.Holder) {
	if holder.PodUID == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	found, known := p.lookUp(holder)
	if !known { // A pod's name never changes, so only a new one calls for a listing.
		p.list()
		found, _ = p.lookUp(holder)
	}
	holder.PodNamespace = driver.Printable(found.namespace)
	holder.PodName = driver.Printable(found.name)
}

func (p *pods) lookUp(holder *driver.Holder) (podName, bool) {
	if found, known := p.names[holder.PodUID]; known {
		return found, true
	}
	found, known := p.names[holder.Container]
	return found, known
}

// list reads both folders. The second serves where the kubelet's podLogsDir is elsewhere, or closed to the caller.
func (p *pods) list() {
	p.names = map[string]podName{}
	for _, parts := range p.namesIn(podLogsDir) {
		p.names[parts[2]] = podName{namespace: parts[0], name: parts[1]}
	}
	for _, parts := range p.namesIn(containerLogsDir) {
		if id := containerIn(strings.TrimSuffix(parts[2], ".log")); id != "" {
			p.names[id] = podName{namespace: parts[1], name: parts[0]}
		}
	}
}

// namesIn returns the three parts of each name in a folder that has that form.
func (p *pods) namesIn(dir string) [][]string {
	entries, _ := os.ReadDir(filepath.Join(p.root, dir)) // Without the folder, the names stay unknown.
	var names [][]string
	for _, entry := range entries {
		parts := strings.Split(entry.Name(), "_")
		if len(parts) == 3 && !slices.Contains(parts, "") {
			names = append(names, parts)
		}
	}
	return names
}
