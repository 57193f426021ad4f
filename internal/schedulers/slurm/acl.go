package slurm

import (
	"encoding/binary"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// These are from linux/posix_acl.h and linux/posix_acl_xattr.h.
const (
	aclAttribute = "system.posix_acl_access"
	aclVersion   = 2

	aclOwner     = 0x01
	aclNamedUser = 0x02
	aclGroup     = 0x04
	aclMask      = 0x10
	aclOthers    = 0x20
)

type aclEntry struct {
	Tag, Permissions uint16
	ID               uint32 // only of aclNamedUser
}

// makeFolderFor makes a folder that one other user may enter. That takes an access control list: a user who owned
// the folder could change what is in it, and a group may have other members.
func makeFolderFor(path string, uid int) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	list, err := binary.Append(binary.LittleEndian.AppendUint32(nil, aclVersion), binary.LittleEndian, []aclEntry{
		{Tag: aclOwner, Permissions: 0o7},
		{Tag: aclNamedUser, Permissions: 0o1, ID: uint32(uid)},
		{Tag: aclGroup},
		{Tag: aclMask, Permissions: 0o1},
		{Tag: aclOthers},
	})
	if err != nil {
		return err
	}
	if err := unix.Setxattr(path, aclAttribute, list, 0); err != nil {
		return fmt.Errorf("%s cannot be opened to user %d, so each task asks the controller; "+
			"put JOBS_DIR on a file system with ACLs: %w", path, uid, err)
	}
	return nil
}
