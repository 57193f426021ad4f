package holders

import (
	"cmp"
	"strings"
)

// ParseCgroup finds a process's Slurm job, container and Kubernetes pod in the text of /proc/PID/cgroup.
// It goes by segments, since a reader in another cgroup namespace sees other prefixes.
//
// Below user@UID.service a user can name groups at will, and neither Slurm nor the kubelet puts any there.
func ParseCgroup(text string) (slurmJob, container, podUID string) {
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		segments := strings.Split(fields[len(fields)-1], "/")
		namedByUser := false
		for i, segment := range segments {
			container = cmp.Or(containerIn(segment), container) // the innermost
			namedByUser = namedByUser || strings.HasPrefix(segment, "user@")
			if namedByUser {
				continue
			}
			if i > 0 {
				slurmJob = cmp.Or(slurmJob, jobIn(segments[i-1], segment, segments[i+1:]))
			}
			podUID = cmp.Or(podIn(segment), podUID)
		}
	}
	return slurmJob, container, podUID
}

func jobIn(parent, segment string, below []string) string {
	inScope := strings.HasSuffix(parent, "slurmstepd.scope")
	aboveStep := len(below) > 0 && strings.HasPrefix(below[0], "step_")
	if number, ok := strings.CutPrefix(segment, "job_"); ok && consistsOf(number, digits) &&
		(inScope || aboveStep || strings.HasPrefix(parent, "uid_")) {
		return number
	}
	// Since Slurm 26.05 the folder is named by an opaque id, such as sEKNKTV3WPV500.
	if id, ok := strings.CutPrefix(segment, "s"); ok && consistsOf(id, digits+capitals) && (inScope || aboveStep) {
		return segment
	}
	return ""
}

// containerIn reads ID, docker-ID.scope, cri-containerd-ID.scope and the like.
func containerIn(segment string) string {
	id := strings.TrimSuffix(segment, ".scope")
	id = id[strings.LastIndexAny(id, "-:")+1:]
	if len(id) != 64 || !consistsOf(id, hexDigits) {
		return ""
	}
	return id
}

// podIn reads podUID and kubepods-burstable-podUID.slice, in which the UID has _ for -.
func podIn(segment string) string {
	start := strings.LastIndex(segment, "pod")
	if start < 0 || start > 0 && segment[start-1] != '-' {
		return ""
	}
	uid, _, _ := strings.Cut(segment[start+len("pod"):], ".")
	uid = strings.ReplaceAll(uid, "_", "-")
	if len(uid) < 32 || len(uid) > 36 || !consistsOf(uid, hexDigits+"-") { // a static pod's has no dashes
		return ""
	}
	return uid
}

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
	capitals  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func consistsOf(text, characters string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, characters) == ""
}
