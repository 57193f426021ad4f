package socket

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// maxPathLength is the longest path that fits in a socket address.
const maxPathLength = len(unix.RawSockaddrUnix{}.Path) - 1

func credentials(fd int) (Peer, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return Peer{}, err
	}
	peer := Peer{UID: int(cred.Uid)}
	for _, gid := range cred.Groups[:cred.Ngroups] {
		peer.Groups = append(peer.Groups, int(gid))
	}
	return peer, nil
}

// withAddress calls use with the address of the folder's socket.
func withAddress(dir string, use func(address string) error) error {
	path := Path(dir)
	if len(path) > maxPathLength {
		return fmt.Errorf("%s is longer than the %d bytes that a socket's path may have", path, maxPathLength)
	}
	return use(path)
}

// openToAll lets every user connect. It follows no link, since others may be able to put one in the socket's place.
func openToAll(path string) error {
	return unix.Fchmodat(unix.AT_FDCWD, path, 0o666, unix.AT_SYMLINK_NOFOLLOW)
}
