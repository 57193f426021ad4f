//go:build kernel && linux

// Package kernel boots Debian's kernel under QEMU, with the commands and the tests of package guest as its only
// programs. Two emulated PCIe devices stand in for cards. Run it with make test-kernel.
package kernel

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestInARealKernel(t *testing.T) {
	kernels, _ := filepath.Glob("/boot/vmlinuz-*-amd64")
	if len(kernels) == 0 {
		t.Fatal("no kernel in /boot; install linux-image-amd64, qemu-system-x86, pciutils and cpio")
	}
	kernel := slices.Max(kernels)
	initramfs := buildInitramfs(t, strings.TrimPrefix(filepath.Base(kernel), "vmlinuz-"))

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	console := run(t, exec.CommandContext(ctx, "qemu-system-x86_64",
		"-machine", "q35,accel=tcg", "-m", "768", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off", // so that the kernel itself handles AER and slots
		"-device", "pcie-root-port,id=first,chassis=1,slot=4", "-device", "virtio-rng-pci,bus=first,aer=on",
		"-device", "pcie-root-port,id=second,chassis=2,slot=3", "-device", "virtio-rng-pci,bus=second,aer=on",
		"-kernel", kernel, "-initrd", initramfs,
		"-append", "console=ttyS0 loglevel=1 panic=-1 GCTOOLS_GUEST=1 -- -test.v"))
	t.Log("the guest's console:\n" + strings.ReplaceAll(console, "\r", ""))
	if !strings.Contains(console, "guest tests exited with 0") || !strings.Contains(console, "--- PASS") {
		t.Error("the tests in the guest did not pass")
	}
}

func buildInitramfs(t *testing.T, release string) string {
	root := t.TempDir()
	build := func(args ...string) {
		cmd := exec.Command("go", args...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64")
		run(t, cmd)
	}
	const virtioVendor = "-X example.com/gctools/pcie.vendorID=0x1af4"
	build("build", "-trimpath", "-tags", "urfave_cli_no_docs", "-ldflags", "-s -w "+virtioVendor, "-o", root+"/bin/",
		"../../cmd/gc-info", "../../cmd/gc-reset", "../../cmd/gc-exporter")
	build("test", "-c", "-trimpath", "-tags", "kernel", "-ldflags", "-s -w", "-o", root+"/init", "./guest")

	lspci, err := exec.LookPath("lspci")
	check(t, err)
	copyFile(t, lspci, root+"/bin/lspci")
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(run(t, exec.Command("ldd", lspci)), -1) {
		copyFile(t, library, root+library)
	}
	// The guest loads the modules in the order of their names.
	plan := run(t, exec.Command("/sbin/modprobe", "--show-depends", "-S", release, "-a", "virtio_pci", "aer_inject", "pci-stub"))
	for i, path := range regexp.MustCompile(`/\S+`).FindAllString(plan, -1) {
		copyFile(t, path, fmt.Sprintf("%s/modules/%02d-%s", root, i, filepath.Base(path)))
	}
	check(t, os.Chmod(root, 0o755))

	archive := filepath.Join(t.TempDir(), "initramfs")
	pack := exec.Command("sh", "-c", `find . | cpio --quiet -o -H newc -R 0:0 >"$0"`, archive)
	pack.Dir = root
	run(t, pack)
	return archive
}

func copyFile(t *testing.T, from, to string) {
	content, err := os.ReadFile(from)
	check(t, err)
	check(t, os.MkdirAll(filepath.Dir(to), 0o755))
	check(t, os.WriteFile(to, content, 0o755))
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var output bytes.Buffer
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Args[0], err, &output)
	}
	return output.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
