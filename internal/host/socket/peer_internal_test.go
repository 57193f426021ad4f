package socket

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/gctools/test/hosttree"
)

func TestAContainerTrustsTheServiceUserOfItsHost(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can write a file that is believed")
	}
	host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1, Simple: true})
	host.Put("etc/passwd", "gc-exporter:x:54321:54321::/:/sbin/nologin\nada:x:54322:54322::/:/bin/sh")
	dir := filepath.Join(host.Root, "var/lib/gctools")
	if !trusted(dir, 54321) || trusted(dir, 54322) {
		t.Error("it does not trust gc-exporter alone")
	}
	if err := os.Chown(filepath.Join(host.Root, "etc/passwd"), 54321, 0); err != nil {
		t.Fatal(err)
	}
	if trusted(dir, 54321) {
		t.Error("it believes a list of users that one of them could have written")
	}
}
