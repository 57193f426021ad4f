package socket

import (
	"net"
	"os"
	"os/user"
	"slices"
	"strconv"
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
func trusted(uid int) bool { return uid == os.Geteuid() || trustedByAll(uid) }

func trustedByAll(uid int) bool {
	if uid == 0 {
		return true
	}
	service, err := user.Lookup(ServiceUser)
	return err == nil && service.Uid == strconv.Itoa(uid)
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
