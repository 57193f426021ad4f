package holders

import (
	"math/rand"
	"strings"
	"testing"
)

func TestParseCgroup(t *testing.T) {
	id := strings.Repeat("0f", 32)
	uid := "11111111-2222-3333-4444-55555555555a"
	expand := strings.NewReplacer("ID", id, "U_D", strings.ReplaceAll(uid, "-", "_"), "U-D", uid)
	for text, want := range map[string][3]string{
		"0::/user.slice/user-1000.slice/session-4.scope":                     {},
		"0::/batch/job_12/work":                                              {},
		"0::/system.slice/slurmstepd.scope/system":                           {},
		"3:cpu:/\n5:freezer:/slurm_node7/uid_12/job_345/step_batch/task_0\n": {"345"},
		"0::/system.slice/node7_slurmstepd.scope/job_9/step_0/user/task_0":   {"9"},
		"0::/../../job_9/step_extern/user":                                   {"9"},
		"0::/system.slice/slurmstepd.scope/s8FKW0T2ZB1C00/step_0/user":       {"s8FKW0T2ZB1C00"},
		"0::/user.slice/user@7.service/slurmstepd.scope/job_9/step_0":        {},
		"0::/user.slice/user@7.service/podU-D/libpod-ID.scope":               {"", id},
		"1:name=systemd:/docker/ID":                                          {"", id},
		"0::/machine.slice/libpod-ID.scope/container":                        {"", id},
		"4:memory:/kubepods/besteffort/podU-D/ID":                            {"", id, uid},
		"0::/../kubepods-podU_D.slice/crio-ID.scope":                         {"", id, uid},
		"0::/system.slice/kubepods-burstable-podU_D.slice:cri-containerd:ID": {"", id, uid},
	} {
		job, container, pod := ParseCgroup(expand.Replace(text))
		if got := [3]string{job, container, pod}; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseCgroupLetsOnlyIDsThrough(t *testing.T) {
	pieces := []string{"/", "/", ":", "\n", "job_", "7", "s", "A", "step_0", "slurmstepd.scope", "pod", "-", "\x1b", "\xff", `"`, strings.Repeat("a", 32)}
	random := rand.New(rand.NewSource(1))
	for range 20_000 {
		var text strings.Builder
		for range random.Intn(12) {
			text.WriteString(pieces[random.Intn(len(pieces))])
		}
		job, container, pod := ParseCgroup(text.String())
		if all := job + container + pod; strings.ContainsFunc(all, func(r rune) bool { return !strings.ContainsRune(hexDigits+"sA-", r) }) {
			t.Fatalf("%q gives %q", text.String(), all)
		}
	}
}
