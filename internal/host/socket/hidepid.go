package socket

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ProcHidesProcesses reports whether a host's /proc hides users' processes from each other (hidepid). If it does,
// nothing that other users can read may name a process. The root is "" for this machine. Each call looks again, so
// that a remount counts at once.
func ProcHidesProcesses(root string) bool {
	// The first process has the host's mounts, where a service or a container may have a /proc of its own.
	for _, name := range []string{"1/mounts", "mounts", "self/mountinfo"} {
		table, err := readMountTable(filepath.Join(root, "/proc", name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		// Any user can use up a server's descriptors, so a failure must not reveal anything.
		if err != nil {
			return true
		}
		// A container's own table has the host's /proc at a place such as /host/proc.
		anywhere := root != "" && name != "1/mounts"
		if hasHidingMount(table, anywhere) {
			return true
		}
	}
	return false
}

// readMountTable refuses a pipe or a device, since a root could be anyone's folder.
func readMountTable(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a file")
	}
	return os.ReadFile(path)
}

// hasHidingMount reads both formats of the mount table. In each, the options come after the mount point.
func hasHidingMount(table []byte, anywhere bool) bool {
	place := []byte(" /proc ")
	if anywhere {
		place = []byte("/proc ")
	}
	for line := range bytes.Lines(table) {
		_, options, _ := bytes.Cut(line, place)
		_, rest, found := bytes.Cut(options, []byte("hidepid="))
		if !found {
			continue
		}
		value := string(rest)
		if end := strings.IndexAny(value, ", \n"); end >= 0 {
			value = value[:end]
		}
		if value != "0" && value != "off" {
			return true
		}
	}
	return false
}
