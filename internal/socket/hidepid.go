package socket

import (
	"path/filepath"
	"regexp"

	"example.com/gctools/internal/userfile"
)

const maxMountTableSize = 64 << 20

// hidingMount matches the line of a /proc that hides processes, in both formats of the mount table.
const hidingMount = ` /proc .*\bhidepid=([124]|noaccess|invisible|ptraceable)\b`

// ProcHidesProcesses reports whether a host's /proc hides users' processes from each other (hidepid). If it does, a
// handler must not name other users' processes to a peer, unless the peer SeesAll. The root is "" for this machine.
func ProcHidesProcesses(root string) bool {
	hiding := regexp.MustCompile(hidingMount) // not at start-up, which every command would pay for
	// The first process has the host's mounts, where a service or a container may have a /proc of its own.
	for _, name := range []string{"1/mounts", "mounts", "self/mountinfo"} {
		table, _ := userfile.Read(filepath.Join(root, "/proc", name), maxMountTableSize) // A root need not have it.
		if hiding.Match(table) {
			return true
		}
	}
	return false
}
