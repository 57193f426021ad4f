package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/gctools/test/hosttree"
)

// TestResetsOfTwoUsers resets one IPU as root, and as a user who can write only its node and not the log.
func TestResetsOfTwoUsers(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	succeed(os.Chmod(filepath.Dir(dir), 0o755))
	program, err := exec.LookPath("gc-reset")
	succeed(err)
	succeed(exec.Command("install", "-m755", program, dir).Run())

	host := hosttree.Write(dir+"/root", hosttree.Options{IPUs: 2})
	succeed(os.Chmod(host.Root+host.IPUs[0].Node, 0o666))
	sdk := hosttree.WriteSDK(dir+"/sdk", host.Inventory())
	host.WaitForSDK()
	succeed(os.WriteFile(sdk.Dir+"/calls", nil, 0o644))
	succeed(os.Chmod(sdk.Dir+"/calls", 0o666))
	begun := dir + "/begun"
	succeed(syscall.Mkfifo(begun, 0o644))
	succeed(os.Chmod(begun, 0o666))
	signals, err := os.OpenFile(begun, os.O_RDWR, 0)
	succeed(err)
	defer signals.Close()

	const root, member = 0, 1200
	as := func(uid uint32, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), dir+"/gc-reset", append(args, "--root", host.Root, "--sdk-bin", sdk.Dir)...)
		cmd.Dir = dir
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		return cmd
	}
	expect := func(cmd *exec.Cmd, code int, message string) {
		t.Helper()
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), message) {
			t.Fatalf("%v: %s; want exit code %d and %q", err, output, code, message)
		}
	}

	expect(as(member, "-d0"), 0, "the log cannot be written")
	expect(as(member, "-d1", "--dry-run"), 5, "join the node's group")
	expect(as(member, "-d0", "--method=pci", "--dry-run"), 5, "needs root")
	for _, users := range [][2]uint32{{member, root}, {root, member}} {
		sdk.SetTool("gc-reset", "echo >begun; exec sleep 600")
		first := as(users[0], "-d0")
		succeed(first.Start())
		_, err := bufio.NewReader(signals).ReadByte()
		succeed(err)
		sdk.SetTool("gc-reset", "")
		expect(as(users[1], "-d0", "--force"), 4, "another gc-reset has it")

		succeed(first.Process.Kill())
		_ = first.Wait() // it was killed
		expect(as(users[1], "-d0"), 0, "reset in")
	}
}
