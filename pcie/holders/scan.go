package holders

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxScanners        = 8
	processesPerThread = 200 // fewer are not worth one
	// hostNamespace is the inode that the kernel gives its first pid namespace (PROC_PID_INIT_INO).
	hostNamespace = "pid:[4026531836]"
)

func listProcesses(root string) ([]int, error) {
	dir, err := os.OpenFile(filepath.Join(root, "proc"), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.ParseInt(name, 10, 32); err == nil {
			pids = append(pids, int(pid))
		}
	}
	if err == nil && len(pids) == 0 && !slices.Contains(names, "stat") {
		err = fmt.Errorf("nothing is mounted on %s", dir.Name())
	}
	return pids, err
}

// hidden says why /proc does not list every process of the host, if it does not.
func hidden(root string, listErr error) string {
	if listErr != nil {
		return fmt.Sprintf("cannot list processes: %v", listErr)
	}
	proc := filepath.Join(root, "proc")
	_, selfErr := os.Lstat(proc + "/self")
	if _, initErr := os.Stat(proc + "/1"); selfErr == nil && initErr != nil {
		return "/proc hides other users' processes (hidepid); run as root"
	}
	for _, process := range []string{"/1", "/self"} { // only root may look at the first
		if namespace, err := os.Readlink(proc + process + "/ns/pid"); err == nil && namespace != hostNamespace {
			return "processes outside this container are hidden; share the host's pid namespace"
		} else if err == nil {
			break
		}
	}
	return ""
}

// scan returns the nodes that each of the processes holds, and a reason if some could not be looked at.
func scan(ctx context.Context, root string, known nodes, pids []int) (held map[int][]string, denied string) {
	held = map[int][]string{}
	proc, err := unix.Open(filepath.Join(root, "proc"), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return held, fmt.Sprintf("cannot open /proc: %v", err)
	}
	defer unix.Close(proc)

	var (
		next     atomic.Int64
		mu       sync.Mutex
		scanners sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), maxScanners, 1+len(pids)/processesPerThread) {
		scanners.Go(func() {
			s := scanner{proc: proc, known: known}
			for i := int(next.Add(1)) - 1; i < len(pids); i = int(next.Add(1)) - 1 {
				found, err := s.process(ctx, strconv.Itoa(pids[i]))
				if len(found) == 0 && err == nil {
					continue
				}
				mu.Lock()
				if len(found) > 0 {
					held[pids[i]] = found
				} else {
					denied = explain(pids[i], err)
				}
				mu.Unlock()
			}
		})
	}
	scanners.Wait()
	return held, denied
}

func explain(pid int, err error) string {
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() == 0 {
		return fmt.Sprintf("the open files of pid %d are hidden even from root; "+
			"a container needs CAP_SYS_PTRACE, and a security module may forbid it too", pid)
	} else if errors.Is(err, fs.ErrPermission) {
		return "other users' open files are hidden; run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
	}
	return fmt.Sprintf("not every process could be looked at: %v", err)
}

// A scanner looks at one process after another, with bare system calls and one set of buffers.
type scanner struct {
	proc    int
	known   nodes
	names   []string
	noQuery bool // the kernel cannot be asked for mappings, so they are read
	buffer  [32 << 10]byte
	target  [unix.PathMax]byte
}

// process returns the nodes that pid holds. That it has ended meanwhile is no error.
func (s *scanner) process(ctx context.Context, pid string) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	found, hasFiles, err := s.thread(pid)
	if !hasFiles && err == nil {
		// /proc/PID shows the first thread, which has no files once it has ended. The others may still have them,
		// as when a killed job has one that is stuck in the driver.
		for _, thread := range s.otherThreads(pid) {
			if found, hasFiles, err = s.thread(thread); hasFiles || err != nil {
				break
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// thread takes the thread's folder below /proc.
func (s *scanner) thread(dir string) (found []string, hasFiles bool, err error) {
	found, hasFiles, err = s.openFiles(dir)
	// Reading the mappings waits for the process's memory lock, which a holder stuck in the driver may have.
	if len(found) == 0 && err == nil {
		found, err = s.mappings(dir)
	}
	if ended(err) {
		err = nil
	}
	return found, hasFiles || len(found) > 0, err
}

func (s *scanner) otherThreads(pid string) (dirs []string) {
	fd, err := unix.Openat(s.proc, pid+"/task", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.ReadDirent(fd, s.buffer[:]) // a thousand are enough, since any that runs has all of the files
	_, _, s.names = unix.ParseDirent(s.buffer[:max(n, 0)], -1, s.names[:0])
	for _, name := range s.names {
		if name != pid {
			dirs = append(dirs, pid+"/task/"+name)
		}
	}
	return dirs
}

func ended(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENOTDIR)
}

func (s *scanner) openFiles(pid string) (found []string, hasFiles bool, err error) {
	dir, err := unix.Openat(s.proc, pid+"/fd", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false, err
	}
	defer unix.Close(dir)
	for {
		n, err := unix.ReadDirent(dir, s.buffer[:])
		if n <= 0 {
			return found, hasFiles, err
		}
		_, _, s.names = unix.ParseDirent(s.buffer[:n], -1, s.names[:0])
		hasFiles = hasFiles || len(s.names) > 0
		for _, name := range s.names {
			length, err := unix.Readlinkat(dir, name, s.target[:])
			if errors.Is(err, unix.EACCES) {
				return found, hasFiles, err
			}
			// Most descriptors are sockets, pipes and /dev/null, which need no second look.
			if err != nil || s.target[0] != '/' || string(s.target[:length]) == "/dev/null" {
				continue
			}
			if node, ok := s.known.match(dir, name, string(s.target[:length])); ok {
				found = append(found, node)
			}
		}
	}
}

func processorTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
