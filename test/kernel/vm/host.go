//go:build (kernel || cluster) && linux

// Package vm runs a package's tests inside a virtual machine: Debian's kernel under QEMU, with the test binary as its
// init process. Machine is the side that boots it, and Init the side within.
package vm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Machine is a guest that has no network, and whose processor is emulated.
type Machine struct {
	// Files is a folder that the guest will have as its root.
	Files string

	t      *testing.T
	kernel string
}

// New prepares a guest that loads the given kernel modules, and runs the tests of the folder ./guest under a build tag.
func New(t *testing.T, tag string, modules ...string) *Machine {
	kernels, _ := filepath.Glob("/boot/vmlinuz-*-amd64")
	if len(kernels) == 0 {
		t.Fatal("no kernel in /boot; install linux-image-amd64, qemu-system-x86 and cpio")
	}
	m := &Machine{Files: t.TempDir(), t: t, kernel: slices.Max(kernels)}
	Must(os.Chmod(m.Files, 0o755))
	m.Build("go", "test", "-c", "-trimpath", "-tags", tag, "-ldflags", "-s -w", "-o", m.Files+"/init", "./guest")

	// The guest loads the modules in the order of their names.
	release := strings.TrimPrefix(filepath.Base(m.kernel), "vmlinuz-")
	plan := Run(t, "/sbin/modprobe", append([]string{"--show-depends", "-S", release, "-a"}, modules...)...)
	for i, path := range pathsIn(plan) {
		m.copyFile(path, fmt.Sprintf("/modules/%02d-%s", i, filepath.Base(path)))
	}
	return m
}

// Build runs a command in an environment in which Go makes programs for the guest.
func (m *Machine) Build(command ...string) {
	m.t.Helper()
	Run(m.t, "env", append([]string{"CGO_ENABLED=0", "GOARCH=amd64"}, command...)...)
}

// AddProgram copies one of this machine's programs to the guest's /bin, and its libraries too.
func (m *Machine) AddProgram(name string) {
	path, err := exec.LookPath(name)
	if err != nil {
		m.t.Fatal(err)
	}
	m.copyFile(path, "/bin/"+name)
	for _, library := range pathsIn(Run(m.t, "ldd", path)) {
		m.copyFile(library, library)
	}
}

// Boot runs the guest's tests with some flags, shows its console, and ends the test unless they pass. It returns when
// the guest powers off or reboots.
func (m *Machine) Boot(limit time.Duration, testFlags string, qemuArgs ...string) {
	initramfs := filepath.Join(m.t.TempDir(), "initramfs")
	Run(m.t, "sh", "-c", `cd "$0" && find . | cpio --quiet -o -H newc -R 0:0 >"$1"`, m.Files, initramfs)

	ctx, cancel := context.WithTimeout(m.t.Context(), limit)
	defer cancel()
	qemu := exec.CommandContext(ctx, "qemu-system-x86_64",
		"-machine", "q35,accel=tcg", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", m.kernel, "-initrd", initramfs,
		"-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off "+guestVariable+"=1 -- -test.v "+testFlags)
	qemu.Args = append(qemu.Args, qemuArgs...)
	var console bytes.Buffer
	qemu.Stdout = io.MultiWriter(&console, m.t.Output())
	qemu.Stderr = qemu.Stdout
	if err := qemu.Run(); err != nil {
		m.t.Fatalf("QEMU, which may run for %s: %v", limit, err)
	}
	if !strings.Contains(console.String(), exitMessage+" 0") || !strings.Contains(console.String(), "--- PASS") {
		m.t.Fatalf("the tests in the guest did not pass. Their last messages began:\n%s", lastMessages(console.String()))
	}
}

// lastMessages returns the first line of each message that the guest's tests printed last. A test that fails buries
// the cause under the logs that it shows.
func lastMessages(console string) string {
	const shown = 40
	lines := regexp.MustCompile(`(?m)^ +\w+\.go:\d+: .*$`).FindAllString(console, -1)
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}

func (m *Machine) copyFile(from, to string) {
	content, err := os.ReadFile(from)
	Must(err)
	Must(os.MkdirAll(filepath.Dir(m.Files+to), 0o755))
	Must(os.WriteFile(m.Files+to, content, 0o755))
}

func pathsIn(text string) []string { return regexp.MustCompile(`/\S+`).FindAllString(text, -1) }
