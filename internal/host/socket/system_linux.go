package socket

import (
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxPathLength is the longest path that fits in a socket address.
const maxPathLength = len(unix.RawSockaddrUnix{}.Path) - 1

func credentials(fd int) (Peer, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	return Peer{UID: int(cred.Uid), Groups: append(otherGroups(fd), int(cred.Gid))}, nil
}

// otherGroups returns the peer's supplementary groups, or none before Linux 4.13. Package unix has no call for them.
func otherGroups(fd int) []int {
	const gidSize = 4
	gids := make([]uint32, 64)
	for {
		size := uint32(len(gids) * gidSize)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&gids[0])), uintptr(unsafe.Pointer(&size)), 0)
		if errno == unix.ERANGE {
			gids = make([]uint32, size/gidSize)
			continue
		}
		if errno != 0 {
			return nil
		}
		var groups []int
		for _, gid := range gids[:size/gidSize] {
			groups = append(groups, int(gid))
		}
		return groups
	}
}

// withAddress calls use with an address of the folder's socket. A path that is too long for an address is shortened
// by going through a descriptor of the folder.
func withAddress(dir string, use func(address string) error) error {
	path := Path(dir)
	if len(path) <= maxPathLength && path[0] != '@' { // Package net takes a leading @ for an abstract address.
		return use(path)
	}
	folder, err := os.OpenFile(dir, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(Path(descriptorPath(folder)))
}

// openToAll lets every user connect. It follows no link, since others may be able to put one in the socket's place.
func openToAll(path string) error {
	file, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s was replaced by another process", path)
	}
	return os.Chmod(descriptorPath(file), 0o666)
}

func descriptorPath(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }
