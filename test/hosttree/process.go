package hosttree

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// When the host booted, and when each of its processes started, in Unix seconds.
const (
	BootTime  = 1_798_000_000
	StartTime = BootTime + 600
)

// Process is a made-up process of the user ml. Its arguments hold the word "secret", which no output may.
type Process struct {
	PID     int
	Command string   // python3 if empty
	Cgroup  string   // its path in cgroup v2
	Files   []string // what its descriptors lead to
	Mapped  []string // the files that it has mapped, shared

	Unmonitored  bool     // it was started without GCDA_MONITOR=1
	UID          int      // ml's if 0
	StartSeconds float64  // after the boot; StartTime if 0
	Parent       int      // 1 if 0
	Executable   string   // what its exe link leads to; it has none if this is empty
	ThreadFiles  []string // the descriptors of a second thread, which has a file table of its own
}

var idleFiles = []string{
	"/dev/null", "/dev/null", "/dev/null", "socket:[31]", "socket:[32]", "pipe:[33]", "pipe:[33]", "anon_inode:[eventpoll]",
}

// SetBoot says which boot this is, and when it began by the host's clock.
func (h *Host) SetBoot(id string, seconds int64) {
	h.Put("proc/sys/kernel/random/boot_id", id)
	h.Put("proc/stat", fmt.Sprintf("cpu  900 0 300 8800 0 0 0 0 0 0\nbtime %d", seconds))
}

// Start adds a process.
func (h *Host) Start(p Process) {
	dir := filepath.Join(h.Root, "proc", strconv.Itoa(p.PID))
	building := filepath.Join(h.Root, "proc", "new") // so that a tool sees all of it or none
	command := cmp.Or(p.Command, "python3")
	writeDescriptors(building, p.Files)
	if p.ThreadFiles != nil {
		writeDescriptors(filepath.Join(building, "task", strconv.Itoa(p.PID+1)), p.ThreadFiles)
	}
	if p.Executable != "" {
		must(os.Symlink(p.Executable, building+"/exe"))
	}
	maps := "55d0c0a00000-55d0c0a21000 r-xp 00000000 fe:01 1312      /usr/bin/program\n"
	for _, file := range p.Mapped {
		maps += "7f3a10000000-7f3a10080000 rw-s 00000000 00:05 611       " + file + "\n"
	}
	for name, content := range map[string]string{
		"stat": fmt.Sprintf("%d (%s) S %d 1 1 0 -1 0 0 0 0 0 4200 800 0 0 20 0 1 0 %d 0 0%s\n",
			p.PID, command, cmp.Or(p.Parent, 1), int(cmp.Or(p.StartSeconds, StartTime-BootTime)*100), strings.Repeat(" 0", 28)),
		"statm":   "90000 1024 100 1 0 900 0\n",
		"status":  fmt.Sprintf("Name:\tprogram\nUid:\t%d\t%[1]d\t%[1]d\t%[1]d\n", cmp.Or(p.UID, 1200)),
		"cmdline": command + "\x00--password=secret\x00",
		"cgroup":  "0::" + cmp.Or(p.Cgroup, "/user.slice") + "\n",
		"maps":    maps,
	} {
		must(os.WriteFile(filepath.Join(building, name), []byte(content), 0o644))
	}
	h.addReferences(dir, -1)
	must(os.RemoveAll(dir))
	must(os.Rename(building, dir))
	h.addReferences(dir, 1)
}

func writeDescriptors(dir string, targets []string) {
	must(os.MkdirAll(dir+"/fd", 0o755))
	for fd, target := range targets {
		must(os.Symlink(target, filepath.Join(dir, "fd", strconv.Itoa(fd))))
	}
}

// Hold adds a process that has the IPU's node open. It opens the node once, which is what a watcher sees.
func (i *IPU) Hold(p Process) {
	p.Files = append(p.Files, "/dev/null", i.Node, i.Node+"_ex")
	i.host.Start(p)
	i.holder = &p
	i.host.updateSDK()
	node, err := os.Open(i.host.Root + i.Node)
	if err == nil {
		must(node.Close())
	}
}

// End removes a process.
func (h *Host) End(pid int) {
	gone := filepath.Join(h.Root, "proc", "gone")
	must(os.Rename(filepath.Join(h.Root, "proc", strconv.Itoa(pid)), gone))
	h.addReferences(gone, -1)
	must(os.RemoveAll(gone))
	for _, ipu := range h.IPUs {
		if ipu.holder != nil && ipu.holder.PID == pid {
			ipu.holder = nil
			h.updateSDK()
		}
	}
}
