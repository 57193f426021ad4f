package sdk

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// runMarker is set in the environment of a test tool, to a value of that run alone.
const runMarker = "GCTOOLS_TEST_RUN"

// runAndEndOrphans is Run for a tool whose children must not outlive it even if they leave its process group, as those
// of setsid and timeout do. This process adopts them, and the marker tells them from those of other tools.
func runAndEndOrphans(cmd *Cmd) error {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err != nil {
		return fmt.Errorf("adopting the tool's children: %w", err)
	}
	marker := runMarker + "=" + rand.Text()
	cmd.env = append(cmd.env, marker)
	defer endOrphans(marker)
	return Run(cmd)
}

// endOrphans kills one generation after another, since the children of each become ours when it dies. The pid of a
// child cannot be used again until we have waited for it.
func endOrphans(marker string) {
	for {
		orphans := childrenWith(marker)
		if len(orphans) == 0 {
			return
		}
		for _, pid := range orphans {
			_ = unix.Kill(pid, unix.SIGKILL) // If that is refused, the wait runs into the caller's deadline.
		}
		for _, pid := range orphans {
			reap(pid)
		}
	}
}

// childrenWith returns our own children that have this NAME=VALUE pair in their environment.
func childrenWith(marker string) []int {
	entries, _ := os.ReadDir("/proc") // Without /proc, only the tool's process group can be ended.
	var children []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !isOurChild(pid) {
			continue
		}
		environment, err := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if err == nil && slices.Contains(strings.Split(string(environment), "\x00"), marker) {
			children = append(children, pid)
		}
	}
	return children
}

// isOurChild neither waits for the process nor reaps it.
func isOurChild(pid int) bool {
	err := unix.Waitid(unix.P_PID, pid, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err == nil
}
