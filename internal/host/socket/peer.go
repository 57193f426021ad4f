package socket

import (
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/userfile"
)

const (
	// ServiceUser is the account that the exporter's systemd unit runs as.
	ServiceUser = "gc-exporter"
	// OperatorGroup is the group whose members may see every user's jobs.
	OperatorGroup = "gctools"
)

// Peer is the process at the other end of a connection, as the kernel saw it when the connection was made.
type Peer struct {
	UID    int
	Groups []int // the primary group too
}

// SeesAll reports whether the peer may see other users' processes even where /proc hides them. Root may, and so may
// the members of OperatorGroup and the user that this process runs as.
func (p Peer) SeesAll() bool { return p.UID == os.Geteuid() || p.isOperator() }

// IsOperator reports whether this process runs as root or in OperatorGroup.
func IsOperator() bool {
	groups, _ := os.Getgroups() // Without them, it sees less.
	return Peer{UID: os.Geteuid(), Groups: append(groups, os.Getegid())}.isOperator()
}

func (p Peer) isOperator() bool {
	if p.UID == 0 {
		return true
	}
	group, err := user.LookupGroup(OperatorGroup)
	if err != nil {
		return false
	}
	gid, err := strconv.Atoi(group.Gid)
	return err == nil && slices.Contains(p.Groups, gid)
}

// trusted reports whether a server that runs as this user is believed. Neither owning the folder nor being able to
// write in it is enough, since ordinary users can do both.
func trusted(dir string, uid int) bool { return uid == os.Geteuid() || trustedByAll(dir, uid) }

// trustedByAll goes by the users of the host that has the state folder, since a container has others.
func trustedByAll(dir string, uid int) bool {
	if uid == 0 {
		return true
	}
	service, err := user.Lookup(ServiceUser)
	if err == nil && service.Uid == strconv.Itoa(uid) {
		return true
	}
	entry := fmt.Sprintf("\n%s:x:%d:", ServiceUser, uid)
	return strings.Contains("\n"+usersAbove(dir), entry)
}

// usersAbove returns the nearest etc/passwd above a folder that only root can have written, or "".
func usersAbove(dir string) string {
	const maxSize, othersWrite = 16 << 20, 0o022
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "etc/passwd")
		var info unix.Stat_t
		if unix.Lstat(path, &info) == nil && info.Uid == 0 && info.Mode&othersWrite == 0 {
			text, _ := userfile.Read(path, maxSize) // Then nobody else is trusted.
			return string(text)
		}
	}
	return ""
}

func peerOf(conn net.Conn) (Peer, error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	var peer Peer
	var peerErr error
	err = raw.Control(func(fd uintptr) { peer, peerErr = credentials(int(fd)) })
	if err != nil {
		return Peer{}, err
	}
	return peer, peerErr
}
