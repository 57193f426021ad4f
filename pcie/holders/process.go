package holders

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/driver/hostproc"
)

const (
	tick          = time.Second / 100 // USER_HZ, on every architecture that Go supports
	commandLength = 15                // at which the kernel cuts a process's name
	maxFileSize   = 4 << 20
	lookupTimeout = time.Second
)

// processes describes the processes of one host. The times are our own reading: gopsutil reads the whole
// machine's statistics again for each process, and derives from them a start that differs from call to call.
type processes struct {
	root string

	mu    sync.Mutex
	boot  time.Time
	users map[string]string // by uid
}

func (p *processes) dir(pid int) string { return filepath.Join(p.root, "proc", strconv.Itoa(pid)) }

// describe takes whose the process is from an earlier description, if that is of the same one and the same program.
func (p *processes) describe(ctx context.Context, pid int, earlier driver.Holder) (driver.Holder, bool) {
	dir := p.dir(pid)
	// The name stands in brackets and may hold anything, brackets too.
	stat := readFile(dir + "/stat")
	opening, closing := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[closing+1:])
	const state, userTime, systemTime, threads, startTime = 0, 11, 12, 17, 19
	if opening < 0 || closing < opening || len(fields) <= startTime {
		return driver.Holder{}, false
	} else if fields[state] == "Z" && fields[threads] == "1" { // the state is only the first thread's
		return driver.Holder{}, false
	}
	holder := driver.Holder{PID: pid, Command: driver.Printable(fullName(dir, stat[opening+1:closing]))}

	p.mu.Lock()
	if ticks, err := strconv.ParseUint(fields[startTime], 10, 38); err == nil && !p.bootTime().IsZero() {
		holder.Started = p.boot.Add(time.Duration(ticks) * tick)
	}
	p.mu.Unlock()

	if holder.Same(earlier) && holder.Command == earlier.Command {
		holder = earlier
	} else {
		holder.User = p.userName(ctx, valueAfter(readFile(dir+"/status"), "\nUid:"))
		holder.SlurmJob, holder.Container, holder.PodUID = ParseCgroup(readFile(dir + "/cgroup"))
	}
	user, userErr := strconv.ParseUint(fields[userTime], 10, 52)
	if system, err := strconv.ParseUint(fields[systemTime], 10, 52); err == nil && userErr == nil {
		holder.CPUSeconds = new(float64(user+system) / float64(time.Second/tick))
	}
	holder.MemoryBytes = hostproc.Memory(hostproc.Under(ctx, p.root), pid)
	return holder, true
}

// fullName completes a name that the kernel cut, from the executable rather than the command line.
func fullName(dir, name string) string {
	if len(name) == commandLength {
		if executable, err := os.Readlink(dir + "/exe"); err == nil {
			if base := filepath.Base(strings.TrimSuffix(executable, " (deleted)")); strings.HasPrefix(base, name) {
				return base
			}
		}
	}
	return name
}

// bootTime is read once, so that setting the clock does not turn a holder into another.
func (p *processes) bootTime() time.Time {
	if p.boot.IsZero() {
		stat := readFile(filepath.Join(p.root, "proc/stat"))
		if seconds, err := strconv.ParseUint(valueAfter(stat, "\nbtime "), 10, 34); err == nil {
			p.boot = time.Unix(int64(seconds), 0).UTC()
		}
	}
	return p.boot
}

// userName falls back on the number, as ls and ps do.
func (p *processes) userName(ctx context.Context, uid string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if name, ok := p.users[uid]; ok || uid == "" {
		return name
	}
	name := nameIn(readFile(filepath.Join(p.root, "etc/passwd")), uid)
	if _, err := strconv.ParseUint(uid, 10, 32); name == "" && p.root == "/" && err == nil {
		// A cluster keeps its users in a directory, which a program without cgo reaches only this way.
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		entry, _ := exec.CommandContext(ctx, "/usr/bin/getent", "passwd", uid).Output()
		name = nameIn(string(entry), uid)
	}
	if name == "" {
		name = uid
	}
	if p.users == nil {
		p.users = map[string]string{}
	}
	p.users[uid] = driver.Printable(name)
	return p.users[uid]
}

// forget drops the users that had no name, so that they are looked up again.
func (p *processes) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for uid, name := range p.users {
		if uid == name {
			delete(p.users, uid)
		}
	}
}

func nameIn(passwd, uid string) string {
	for line := range strings.Lines(passwd) {
		if fields := strings.SplitN(line, ":", 4); len(fields) == 4 && fields[2] == uid {
			return fields[0]
		}
	}
	return ""
}

// valueAfter returns the first word after key.
func valueAfter(text, key string) string {
	_, rest, _ := strings.Cut(text, key)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

// readFile returns "" for a file that cannot be read, as when its process has just ended. A watcher reads several
// for each holder, for which the os package would make twice the system calls.
func readFile(path string) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var content strings.Builder
	var buffer [4096]byte
	for content.Len() < maxFileSize {
		n, _ := unix.Read(fd, buffer[:])
		if n <= 0 {
			break
		}
		content.Write(buffer[:n])
	}
	return content.String()
}
