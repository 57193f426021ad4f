package gccard

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// maxKernelLog is far more than a kernel keeps. Below a root of someone else's, the file could be endless.
const maxKernelLog = 64 << 20

// kernelMessages returns what the kernel has said about an IPU's address, as dmesg prints it.
func (r *record) kernelMessages(u *ipu) ([]string, error) {
	switch {
	case r.host.Simulated:
		return nil, errors.New("a simulated host has no kernel")
	case r.host.Captured:
		return nil, errors.New("a capture does not include them")
	case r.view.At(u.Address) != u.Card && r.view.At(u.Address) != nil:
		return nil, errors.New("another card has that address now")
	}
	log, err := readKernelLog(filepath.Join("/", r.host.Root, "dev/kmsg"))
	if errors.Is(err, fs.ErrPermission) {
		return nil, errors.New("only root may read them on this host; use sudo")
	}
	if err != nil {
		return nil, fmt.Errorf("/dev/kmsg: %w", err)
	}
	return messagesAbout(u.Address, log), nil
}

// readKernelLog does not use an os.File, which would wait at the log's end for the next message.
func readKernelLog(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	var log strings.Builder
	buffer := make([]byte, 16<<10) // The kernel refuses a read that is shorter than its next message.
	for log.Len() < maxKernelLog {
		n, err := unix.Read(fd, buffer)
		switch {
		case errors.Is(err, unix.EPIPE), errors.Is(err, unix.EINTR): // EPIPE means that old messages were overwritten.
		case errors.Is(err, unix.EAGAIN), n == 0:
			return log.String(), nil
		case err != nil:
			return "", err
		default:
			log.Write(buffer[:n])
		}
	}
	return log.String(), nil
}

// messagesAbout picks the kernel's own messages about an address. One that speaks of a process or a user is left out.
func messagesAbout(address driver.Address, log string) []string {
	// A line is "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". A priority above 7 marks what a program has written.
	kernelLine := regexp.MustCompile(`^[0-7],\d+,(\d+),[^;]*;(.*)`)
	iommuForm := "[" + strings.TrimPrefix(string(address), "0000:") + "]"
	var messages []string
	for line := range strings.Lines(log) {
		if !strings.Contains(line, string(address)) && !strings.Contains(line, iommuForm) {
			continue
		}
		parts := kernelLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		microseconds, err := strconv.ParseFloat(parts[1], 64)
		if err != nil {
			continue
		}
		text := unlessPersonal(parts[2])
		messages = append(messages, fmt.Sprintf("[%12.6f] %s", microseconds/1e6, driver.Printable(text)))
	}
	return messages
}
