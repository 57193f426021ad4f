package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/hostlist"
)

// Sockets are a host's processors, in Slurm's order. Slurm numbers cores socket by socket and does not count threads,
// so its numbers are not the kernel's CPU numbers.
type Sockets []socket

type socket struct {
	cpus  []int
	cores map[string]bool
}

// ReadSockets reads the processors of the host below root. It returns none if sysfs does not show them.
func ReadSockets(root string) Sockets {
	folder := filepath.Join("/", root, "sys/devices/system/cpu")
	entries, _ := os.ReadDir(folder) // The caller has a way to do without.
	var cpus []int
	for _, entry := range entries {
		var cpu int
		if _, err := fmt.Sscanf(entry.Name(), "cpu%d", &cpu); err == nil {
			cpus = append(cpus, cpu)
		}
	}
	slices.Sort(cpus)

	var sockets Sockets
	indexOf := map[string]int{}
	for _, cpu := range cpus {
		read := func(name string) string {
			text, _ := os.ReadFile(fmt.Sprintf("%s/cpu%d/topology/%s", folder, cpu, name)) // An offline CPU has none.
			return strings.TrimSpace(string(text))
		}
		id := read("physical_package_id")
		if id == "" {
			continue
		}
		if _, seen := indexOf[id]; !seen {
			indexOf[id] = len(sockets)
			sockets = append(sockets, socket{cores: map[string]bool{}})
		}
		s := &sockets[indexOf[id]]
		s.cpus = append(s.cpus, cpu)
		s.cores[read("die_id")+"/"+read("core_id")] = true
	}
	return sockets
}

// Cores returns the Cores of gres.conf for a device that is near these CPUs, or "" if that is not known. It names
// whole sockets, since Slurm binds by socket and newer versions refuse a part of one.
func (s Sockets) Cores(cpuList string) string {
	cpus, err := hostlist.Numbers(cpuList)
	if err != nil {
		return ""
	}
	if len(s) == 0 {
		return guessCores(cpuList)
	}
	var cores []int
	first := 0
	for _, socket := range s {
		if slices.ContainsFunc(socket.cpus, func(cpu int) bool { return slices.Contains(cpus, cpu) }) {
			for core := range len(socket.cores) {
				cores = append(cores, first+core)
			}
		}
		first += len(socket.cores)
	}
	return devicemgr.FormatIDs(cores)
}

// guessCores assumes the usual numbering, in which a list such as "0-15,32-47" is the cores and then their second
// threads.
func guessCores(cpuList string) string {
	cores, _, _ := strings.Cut(cpuList, ",")
	if !strings.Contains(cores, "-") {
		return ""
	}
	return cores
}
