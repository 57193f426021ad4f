package holders

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/hostproc"
)

const (
	tick          = time.Second / 100 // USER_HZ, on every architecture that Go supports
	commandLength = 15                // at which the kernel cuts a process's name
	maxFileSize   = 4 << 20
	// startSlack is how far two accounts of one process's start may differ, as when the clock was adjusted.
	startSlack = time.Minute
)

// The fields of /proc/PID/stat, counted from the one after the name.
const (
	stateField      = 0
	parentField     = 1
	userTimeField   = 11
	systemTimeField = 12
	threadsField    = 17
	startTimeField  = 19
)

// Process is a running process of this host.
type Process struct {
	driver.Holder
	// UserKnown says that User is a name. Otherwise it is the uid.
	UserKnown bool
}

// MayBelongTo reports whether the process is the named user's, or whether that cannot be told.
func (p Process) MayBelongTo(user string) bool {
	return user == "" || !p.UserKnown || user == p.User || user == p.UID
}

// WithFallbackUser returns the process as a holder, with the given name if its user could not be looked up.
func (p Process) WithFallbackUser(user string) driver.Holder {
	holder := p.Holder
	if !p.UserKnown && user != "" {
		holder.User = user
	}
	return holder
}

// MayHaveStartedAt reports whether the process started at that time, or whether that cannot be told.
func (f *Finder) MayHaveStartedAt(process Process, started time.Time) bool {
	if started.IsZero() || process.Started.IsZero() {
		return true
	}
	difference := started.Sub(process.Started)
	if difference.Abs() <= startSlack {
		return true
	}
	// Our start times go by the clock as it was when we first read it, and it may have been set since.
	clockStep := hostproc.BootTime(f.root).Sub(f.processes.bootTime())
	return started.Sub(process.Started.Add(clockStep)).Abs() <= startSlack
}

// RunsOn reports whether the process can know its host by that name. The name is this host's, or the start of the
// id of the process's container, which is what Docker and Podman call a container's host.
func (f *Finder) RunsOn(process Process, host string) bool {
	const shortContainerID = 12
	if len(host) >= shortContainerID && strings.HasPrefix(process.Container, host) {
		return true
	}
	ours := strings.TrimSpace(readFile(filepath.Join(f.root, "proc/sys/kernel/hostname")))
	if ours == "" {
		ours = strings.TrimSpace(readFile(filepath.Join(f.root, "etc/hostname")))
	}
	// Either name may lack the domain.
	ourShortName, _, _ := strings.Cut(ours, ".")
	shortName, _, _ := strings.Cut(host, ".")
	return strings.EqualFold(host, ours) || strings.EqualFold(host, ourShortName) || strings.EqualFold(shortName, ours)
}

// processes describes the processes of one host. The times are our own reading: gopsutil reads the whole
// machine's statistics again for each process, and derives from them a start that differs from call to call.
type processes struct {
	root string
	pods *pods

	mu   sync.Mutex
	boot time.Time
}

func (p *processes) dir(pid int) string { return filepath.Join(p.root, "proc", strconv.Itoa(pid)) }

// describe leaves the user's name to the caller. It takes the uid and the job from an earlier description, if that
// is of the same process and the same program. A process whose files make no sense is still running.
func (p *processes) describe(ctx context.Context, pid int, earlier Process) (process Process, running bool) {
	dir := p.dir(pid)
	process.PID = pid
	name, fields := readStat(dir)
	if fields == nil {
		_, err := os.Stat(dir)
		return process, err == nil
	}
	// The state is only that of the first thread.
	if fields[stateField] == "Z" && fields[threadsField] == "1" {
		return process, false
	}
	process.Command = driver.Printable(fullName(dir, name))
	p.setStart(&process.Holder, fields[startTimeField])

	if process.Same(earlier.Holder) && process.Command == earlier.Command {
		process = earlier
	} else {
		process.UID = uidIn(readFile(dir + "/status"))
		process.SlurmJob, process.Container, process.PodUID = ParseCgroup(readFile(dir + "/cgroup"))
		p.pods.name(&process.Holder)
	}
	user, userErr := strconv.ParseUint(fields[userTimeField], 10, 52)
	system, systemErr := strconv.ParseUint(fields[systemTimeField], 10, 52)
	if userErr == nil && systemErr == nil {
		process.CPUSeconds = new(float64(user+system) / float64(time.Second/tick))
	}
	process.MemoryBytes = hostproc.Memory(hostproc.Under(ctx, p.root), pid)
	return process, true
}

// parent returns 0 if it cannot be read.
func (p *processes) parent(pid int) int {
	_, fields := readStat(p.dir(pid))
	if fields == nil {
		return 0
	}
	parent, _ := strconv.Atoi(fields[parentField])
	return parent
}

// readStat returns a process's name and the fields after it, or no fields if some are missing.
func readStat(dir string) (name string, fields []string) {
	// The name stands in brackets and may hold anything, brackets too.
	stat := readFile(dir + "/stat")
	opening := strings.IndexByte(stat, '(')
	closing := strings.LastIndexByte(stat, ')')
	fields = strings.Fields(stat[closing+1:])
	if opening < 0 || closing < opening || len(fields) <= startTimeField {
		return "", nil
	}
	return stat[opening+1 : closing], fields
}

// fullName completes a name that the kernel cut, from the executable rather than the command line.
func fullName(dir, name string) string {
	if len(name) != commandLength {
		return name
	}
	executable, err := os.Readlink(dir + "/exe")
	if err != nil {
		return name
	}
	base := filepath.Base(strings.TrimSuffix(executable, " (deleted)"))
	if !strings.HasPrefix(base, name) {
		return name
	}
	return base
}

// setStart takes the ticks since the boot. It leaves out what is unknown.
func (p *processes) setStart(holder *driver.Holder, field string) {
	ticks, err := strconv.ParseUint(field, 10, 38)
	if err != nil {
		return
	}
	holder.StartSeconds = float64(ticks) / float64(time.Second/tick)
	if boot := p.bootTime(); !boot.IsZero() {
		holder.Started = boot.Add(time.Duration(ticks) * tick)
	}
}

// bootTime is read once, so that setting the clock does not turn a holder into another.
func (p *processes) bootTime() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.boot.IsZero() {
		p.boot = hostproc.BootTime(p.root)
	}
	return p.boot
}

// readFile returns "" for a file that cannot be read, as when its process has just ended. A watcher reads several
// for each holder, for which the os package would make twice the system calls.
func readFile(path string) string { return readFileStart(path, maxFileSize) }

// readFileStart is like readFile, and stops once it has limit bytes.
func readFileStart(path string, limit int) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var content strings.Builder
	var buffer [4096]byte
	for content.Len() < limit {
		n, _ := unix.Read(fd, buffer[:])
		if n <= 0 {
			break
		}
		content.Write(buffer[:n])
	}
	return content.String()
}
