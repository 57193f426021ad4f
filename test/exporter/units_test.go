package exporter

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A unit has the values of each directive in a unit file.
type unit map[string][]string

// units returns the units of deploy/systemd, by name.
func units() map[string]unit {
	all := map[string]unit{}
	for _, file := range must(os.ReadDir(deploy + "systemd")) {
		directives := unit{}
		for line := range strings.Lines(readDeployed("systemd/" + file.Name())) {
			name, value, found := strings.Cut(line, "=")
			if found && !strings.HasPrefix(name, "#") {
				directives[name] = append(directives[name], strings.Fields(value)...)
			}
		}
		all[file.Name()] = directives
	}
	return all
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	need(t, "systemd-analyze")
	dir := t.TempDir()
	verify := []string{"verify", "--man=no"}
	for name := range units() {
		// It only checks that the program exists.
		text := regexp.MustCompile(`/usr/bin/gc-\w+`).ReplaceAllString(readDeployed("systemd/"+name), must(exec.LookPath("gc-exporter")))
		verify = append(verify, writeFile(t, dir, name, text))
	}
	if output := run(t, command("systemd-analyze", verify...)); strings.Contains(output, "gc-") {
		t.Errorf("systemd-analyze verify: %s", output)
	}
	run(t, command("systemd-analyze", "security", "--offline=true", "--threshold=33", filepath.Join(dir, "gc-exporter.service")))
}

// knownToSystemd239 has a pattern for the words that each directive may have. Before you add to it, look at the tag v239
// of systemd's source: load-fragment-gperf.gperf.m4 for directives, seccomp-util.c for system calls, and service.c for
// what may go together.
var knownToSystemd239 = map[string]string{
	"Description": ".*", "Documentation": "man:.*", "After": ".*", "Before": ".*", "Wants": ".*", "WantedBy": ".*",
	"ListenStream": `[\d.:]+`, "OnActiveSec": `\d+min`, "OnUnitInactiveSec": `\d+min`,

	"Type": "oneshot", "RemainAfterExit": "yes", "ExecStart": `-?[/\w$.-]+`, "Environment": ".*", "EnvironmentFile": "-?/.*",
	"Restart": "on-failure", "RestartSec": `\d+`, "RestartPreventExitStatus": `\d+`, "SuccessExitStatus": `\d+`,
	"TimeoutStartSec": `\d+min`, "TimeoutStopSec": `\d+min`, "KillMode": "mixed", "User": ".*", "Group": ".*", "UMask": `\d+`,

	"CapabilityBoundingSet": "CAP_SYS_PTRACE|CAP_DAC_READ_SEARCH", "AmbientCapabilities": "CAP_SYS_PTRACE|CAP_DAC_READ_SEARCH",
	"SystemCallFilter":        "~?(@system-service|@privileged|process_vm_readv|process_vm_writev)",
	"SystemCallErrorNumber":   "ENOSYS",
	"SystemCallArchitectures": "native",
	"RestrictAddressFamilies": "AF_(UNIX|INET|INET6|NETLINK)",

	"ProtectSystem": "strict", "ProtectHome": "read-only", "ReadWritePaths": "-?/.*", "PrivateTmp": "yes", "RemoveIPC": "yes",
	"ProtectControlGroups": "yes", "ProtectKernelModules": "yes", "ProtectKernelTunables": "yes", "NoNewPrivileges": "yes",
	"LockPersonality": "yes", "RestrictNamespaces": "yes", "RestrictRealtime": "yes",
}

func TestTheUnitsWorkOnSystemd239(t *testing.T) {
	for file, directives := range units() {
		for name, words := range directives {
			pattern, known := knownToSystemd239[name]
			for _, word := range words {
				if !known || !regexp.MustCompile("^("+pattern+")$").MatchString(word) {
					t.Errorf("%s: systemd 239 is not known to take %s=%s", file, name, word)
				}
			}
		}
		if slices.Contains(directives["Type"], "oneshot") && directives["Restart"] != nil {
			t.Errorf("%s: systemd 239 does not load a oneshot service that has Restart", file)
		}
		if directives["SystemCallFilter"] != nil && directives["SystemCallErrorNumber"] == nil {
			t.Errorf("%s: systemd 239 would kill the service at a system call that it does not know", file)
		}
	}
}

func TestEveryServiceWaitsForTheIPUs(t *testing.T) {
	const wait = "gc-wait-for-ipus.service"
	for file, directives := range units() {
		follows := slices.Contains(directives["Wants"], wait) && slices.Contains(directives["After"], wait)
		if strings.HasSuffix(file, ".service") && file != wait && !follows {
			t.Errorf("%s needs Wants= and After=%s", file, wait)
		}
	}
}
