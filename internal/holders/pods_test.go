package holders

import (
	"strings"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func TestHoldersGetTheNameOfTheirKubernetesPod(t *testing.T) {
	const (
		uid  = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
		hash = "0123456789abcdef0123456789abcdef"
	)
	container := strings.Repeat("ab", 32)
	systemd := "/kubepods.slice/kubepods-pod" + strings.ReplaceAll(uid, "-", "_") + ".slice/cri-containerd-" + container + ".scope"
	for _, test := range []struct{ name, cgroup, log, want string }{
		{"systemd", systemd, "pods/ml_train-0_" + uid, "ml/train-0"},
		{"static", "/kubepods/besteffort/pod" + hash + "/" + container, "pods/default_a.b-n1_" + hash, "default/a.b-n1"},
		{"only the links", systemd, "containers/train-0_ml_main-" + container + ".log", "ml/train-0"},
		{"another pod's folder", systemd, "pods/ml_train-0_" + hash, uid},
		{"no such form", systemd, "pods/ml__" + uid, uid},
		{"control characters", systemd, "pods/ml_\x1b[2J_" + uid, "ml/?[2J"},
		{"outside Kubernetes", "/docker/" + container, "containers/train-0_ml_main-" + container + ".log", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			host := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
			host.IPUs[0].Hold(hosttree.Process{PID: 42, Cgroup: test.cgroup})
			finder := NewFinder(host.Root)
			finder.Find(t.Context(), driver.Afresh, SDK{}) // A name that is missing at first is looked for again.
			host.Put("var/log/"+test.log+"/file", "")

			holder := finder.Find(t.Context(), driver.Afresh, SDK{}).ByNode["/dev/ipu0"][0]
			if holder.Pod() != test.want {
				t.Errorf("the pod is %q, want %q", holder.Pod(), test.want)
			}
		})
	}
}
