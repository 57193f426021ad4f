package filelock

// F_OFD_GETLK and F_OFD_SETLK of sys/fcntl.h, which package unix lacks.
const (
	getLock = 92
	setLock = 90
)
