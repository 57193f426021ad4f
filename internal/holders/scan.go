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

	"example.com/gctools/internal/hostproc"
)

const (
	maxScanners        = 8
	processesPerThread = 200 // fewer are not worth one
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
		pid, err := strconv.ParseInt(name, 10, 32)
		if err == nil {
			pids = append(pids, int(pid))
		}
	}
	if err == nil && len(pids) == 0 && !slices.Contains(names, "stat") {
		err = fmt.Errorf("nothing is mounted on %s", dir.Name())
	}
	return pids, err
}

// processesOtherThan lists the processes that are not among the given ones, which are sorted.
func processesOtherThan(root string, seen []int) []int {
	all, _ := listProcesses(root) // the first listing has reported any error
	return slices.DeleteFunc(all, func(pid int) bool {
		_, found := slices.BinarySearch(seen, pid)
		return found
	})
}

// whyHidden says why /proc does not list every process of the host, or returns "" if it does.
func whyHidden(root string, listErr error) string {
	if listErr != nil {
		return fmt.Sprintf("cannot list processes: %v", listErr)
	}
	proc := filepath.Join(root, "proc")
	_, selfErr := os.Lstat(proc + "/self")
	_, initErr := os.Stat(proc + "/1")
	if selfErr == nil && initErr != nil {
		return "/proc hides other users' processes (hidepid); run as root"
	}
	namespace, err := os.Readlink(proc + "/1/ns/pid")
	if err != nil { // only root may look at the first process
		namespace, err = os.Readlink(proc + "/self/ns/pid")
	}
	if err == nil && namespace != hostproc.HostNamespace {
		return "processes outside this container are hidden; share the host's pid namespace"
	}
	return ""
}

// A scope says how much of each process a scan looks at.
type scope int

const (
	// firstThread is the open files that a process's threads usually share and, if none is a node, its mappings.
	firstThread scope = iota
	// everyThread adds the open files of threads that have a file table of their own.
	everyThread
	openFilesOnly
	mappingsOnly
)

// scan returns the nodes that each of the processes holds, and a reason if some could not be looked at.
func scan(ctx context.Context, root string, known nodes, pids []int, scope scope) (held holdings, denied string) {
	held = holdings{}
	proc, err := unix.Open(filepath.Join(root, "proc"), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return held, fmt.Sprintf("cannot open /proc: %v", err)
	}
	defer unix.Close(proc)
	compareTables := scope == everyThread && PIDsAreOurs(root)

	var (
		next     atomic.Int64
		mu       sync.Mutex
		scanners sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), maxScanners, 1+len(pids)/processesPerThread) {
		scanners.Go(func() {
			s := scanner{proc: proc, known: known, scope: scope, compareTables: compareTables}
			for {
				i := int(next.Add(1)) - 1
				if i >= len(pids) {
					return
				}
				found, err := s.process(ctx, strconv.Itoa(pids[i]))
				if len(found) == 0 && err == nil {
					continue
				}
				mu.Lock()
				if len(found) > 0 {
					held[pids[i]] = found
				}
				if err != nil {
					denied = explain(pids[i], err)
				}
				mu.Unlock()
			}
		})
	}
	scanners.Wait()
	return held, denied
}

// PIDsAreOurs reports whether a pid in the proc folder of root means the same process to a system call of ours.
func PIDsAreOurs(root string) bool {
	self, _ := os.Readlink(filepath.Join(root, "proc/self"))
	return self == strconv.Itoa(os.Getpid())
}

func explain(pid int, err error) string {
	if !errors.Is(err, fs.ErrPermission) {
		return fmt.Sprintf("not every process could be looked at: %v", err)
	}
	if os.Geteuid() == 0 {
		return fmt.Sprintf("the open files of pid %d are hidden even from root; "+
			"a container needs CAP_SYS_PTRACE, and a security module may forbid it too", pid)
	}
	return "other users' open files are hidden; run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
}

// A scanner looks at one process after another, with bare system calls and one set of buffers.
type scanner struct {
	proc          int
	known         nodes
	scope         scope
	compareTables bool // the kernel can be asked whether two threads share their open files
	noQuery       bool // the kernel cannot be asked for mappings, so they are read
	names         []string
	buffer        [32 << 10]byte
	target        [unix.PathMax]byte
}

// process returns the nodes that pid holds, sorted. That it has ended meanwhile is no error.
func (s *scanner) process(ctx context.Context, pid string) ([]string, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	found, hasFiles, err := s.thread(pid)
	if err == nil && !hasFiles {
		// /proc/PID shows the first thread, which has no files once it has ended. The others may still have them,
		// as when a killed job has one that is stuck in the driver.
		found, err = s.firstRunningThread(pid)
	}
	if err == nil && s.scope == everyThread {
		var inThreads []string
		inThreads, err = s.separateFileTables(ctx, pid)
		found = addMissing(found, inThreads)
	}
	slices.Sort(found)
	return found, err
}

// thread takes the thread's folder below /proc.
func (s *scanner) thread(dir string) (found []string, hasFiles bool, err error) {
	if s.scope == mappingsOnly {
		found, err = s.mappings(dir)
		return found, true, unlessEnded(err)
	}
	found, hasFiles, err = s.openFiles(dir)
	// Reading the mappings waits for the process's memory lock, which a holder stuck in the driver may have.
	if len(found) == 0 && err == nil && s.scope != openFilesOnly {
		found, err = s.mappings(dir)
	}
	return found, hasFiles || len(found) > 0, unlessEnded(err)
}

// firstRunningThread returns the nodes that the first thread with any files holds.
func (s *scanner) firstRunningThread(pid string) ([]string, error) {
	threads, err := s.otherThreads(pid)
	for _, thread := range threads {
		found, hasFiles, err := s.thread(pid + "/task/" + thread)
		if hasFiles || err != nil {
			return found, err
		}
	}
	return nil, err
}

// separateFileTables returns the nodes that are open in threads that do not share the first thread's files, as after
// unshare(CLONE_FILES). Where the kernel does not say which threads those are, it looks at all of them.
func (s *scanner) separateFileTables(ctx context.Context, pid string) ([]string, error) {
	threads, err := s.otherThreads(pid)
	if err != nil {
		return nil, err
	}
	var found []string
	lastRead := pid
	for _, thread := range threads {
		if ctx.Err() != nil {
			return found, ctx.Err()
		}
		if s.compareTables && (shareFiles(pid, thread) || shareFiles(lastRead, thread)) {
			continue
		}
		inThread, _, err := s.openFiles(pid + "/task/" + thread)
		found = addMissing(found, inThread)
		if unlessEnded(err) != nil {
			return found, err
		}
		lastRead = thread
	}
	return found, nil
}

// otherThreads returns the ids of all threads but the first.
func (s *scanner) otherThreads(pid string) ([]string, error) {
	dir, err := unix.Openat(s.proc, pid+"/task", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, unlessEnded(err)
	}
	defer unix.Close(dir)
	var threads []string
	for {
		n, err := unix.ReadDirent(dir, s.buffer[:])
		if n <= 0 {
			threads = slices.DeleteFunc(threads, func(thread string) bool { return thread == pid })
			return threads, unlessEnded(err)
		}
		_, _, threads = unix.ParseDirent(s.buffer[:n], -1, threads)
	}
}

// unlessEnded drops an error that only says that a process has ended.
func unlessEnded(err error) error {
	if ended(err) {
		return nil
	}
	return err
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
			node, ok := s.known.match(dir, name, string(s.target[:length]))
			if ok {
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
