package holders

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// An identity is the same for every path to one node: a device's numbers, or an ordinary file's place on disk.
type identity struct {
	isDevice      bool
	device, inode uint64
}

// nodes are the host's /dev/ipuN and their companions, such as /dev/ipuN_ex.
type nodes struct {
	byIdentity map[identity]string
	paths      []string
	present    map[string]bool // by the host's name
	haveDevice bool
}

func findNodes(root string) nodes {
	found := nodes{byIdentity: map[identity]string{}, present: map[string]bool{}}
	entries, _ := os.ReadDir(filepath.Join(root, "dev")) // If this fails, nodes are matched by name.
	for _, entry := range entries {
		node, ok := nodeNamed(entry.Name())
		if !ok {
			continue
		}
		file := filepath.Join(root, "dev", entry.Name())
		id, err := identify(unix.AT_FDCWD, file)
		if err != nil {
			continue
		}
		found.byIdentity[id] = node
		found.haveDevice = found.haveDevice || id.isDevice
		if path.Base(node) == entry.Name() {
			found.paths = append(found.paths, file)
			found.present[node] = true
		}
	}
	return found
}

// match returns the node that a process reaches through link, and itself knows as name. In a container any
// node can have any name, so the name decides only where the numbers cannot.
func (n nodes) match(dir int, link, name string) (string, bool) {
	id, err := identify(dir, link)
	if node, ok := n.byIdentity[id]; ok && err == nil {
		return node, true
	}
	folder, base := path.Split(strings.TrimSuffix(name, " (deleted)"))
	if !strings.HasSuffix(folder, "/dev/") {
		return "", false
	}
	node, ok := nodeNamed(base)
	numbersDecide := err == nil && (!id.isDevice || n.haveDevice && n.present[node])
	return node, ok && !numbersDecide
}

// nodeNamed returns /dev/ipu3 for ipu3 and ipu3_ex. Intel's cameras have nodes such as ipu-psys0.
func nodeNamed(name string) (string, bool) {
	main, _, _ := strings.Cut(name, "_")
	number, ok := strings.CutPrefix(main, "ipu")
	if !ok || number == "" || strings.Trim(number, "0123456789") != "" {
		return "", false
	}
	return "/dev/" + main, true
}

func identifyByStat(dir int, path string) (identity, error) {
	var status unix.Stat_t
	err := unix.Fstatat(dir, path, &status, 0)
	if status.Mode&unix.S_IFMT == unix.S_IFCHR {
		return identity{isDevice: true, device: uint64(status.Rdev)}, err //nolint:unconvert // narrower on macOS
	}
	return identity{device: uint64(status.Dev), inode: status.Ino}, err //nolint:unconvert // narrower on macOS
}
