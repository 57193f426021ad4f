package socket

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhichMountTablesHideProcesses(t *testing.T) {
	for _, test := range []struct {
		file, table string
		hides       bool
	}{
		{"mounts", "proc /proc proc rw,nosuid 0 0", false},
		{"mounts", "proc /proc proc rw,hidepid=0 0 0", false},
		{"mounts", "proc /proc proc rw,hidepid=off,gid=4 0 0", false},
		{"mounts", "proc /proc proc rw,hidepid=1 0 0", true},
		{"mounts", "sysfs /sys sysfs rw 0 0\nproc /proc proc rw,gid=4,hidepid=2 0 0\n", true},
		{"mounts", "proc /proc proc rw,hidepid=4 0 0", true},
		{"mounts", "proc /proc proc rw,hidepid=noaccess 0 0", true},
		{"mounts", "proc /proc proc rw,hidepid=invisible,subset=pid 0 0", true},
		{"mounts", "none /proc proc rw,hidepid=ptraceable 0 0", true},
		{"self/mountinfo", "22 28 0:21 / /proc rw,nosuid shared:13 - proc proc rw,hidepid=invisible\n", true},
		{"self/mountinfo", "22 28 0:21 / /proc rw,nosuid shared:13 - proc proc rw,hidepid=off\n", false},

		// The DaemonSet sees the host's table through the first process, and its own through the others.
		{"1/mounts", "proc /proc proc rw,hidepid=invisible 0 0", true},
		{"1/mounts", "proc /proc proc rw 0 0\nproc /srv/jail/proc proc rw,hidepid=invisible 0 0", false},
		{"mounts", "proc /proc proc rw 0 0\nproc /host/proc proc ro,hidepid=invisible 0 0", true},

		{"mounts/unreadable", "", true},
	} {
		root := t.TempDir()
		path := filepath.Join(root, "proc", test.file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(test.table), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := ProcHidesProcesses(root); got != test.hides {
			t.Errorf("with %q in %s, it says %v", test.table, test.file, got)
		}
	}
}
