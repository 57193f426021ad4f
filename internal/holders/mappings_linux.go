package holders

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mappingQuery is struct procmap_query of linux/fs.h, on a 64-bit machine.
type mappingQuery struct {
	size, flags, from uint64
	_, end            uint64
	_                 [5]uint64 // what else is told of the mapping
	nameSize, _       uint32
	name, _           *byte
}

// querySharedFiles has the kernel pick them out, which it can since Linux 6.11. Printing every mapping costs it as
// much as all the rest of a search.
func querySharedFiles(maps int, buffer []byte, each func(name string)) error {
	const (
		procmapQuery = 0xC0686611
		shared       = 0x08
		orNext       = 0x10
		withFile     = 0x20
	)
	for from := uint64(0); ; {
		query := mappingQuery{flags: shared | orNext | withFile, from: from, name: &buffer[0], nameSize: uint32(len(buffer))}
		query.size = uint64(unsafe.Sizeof(query))
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(maps), procmapQuery, uintptr(unsafe.Pointer(&query)))
		if errno == unix.ENOENT { // there are no more
			return nil
		}
		if errno != 0 {
			return errno
		}
		if buffer[0] == '/' && query.nameSize > 0 {
			each(unix.ByteSliceToString(buffer[:query.nameSize]))
		}
		from = query.end
	}
}
