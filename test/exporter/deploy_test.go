package exporter

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"example.com/gctools/test/hosttree"
)

func TestRulesPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	need(t, "promtool")
	run(t, command("promtool", "check", "config", deploy+"prometheus/prometheus.yml"))
	run(t, command("promtool", "test", "rules", deploy+"prometheus/alerts_test.yml", deploy+"prometheus/usage_test.yml"))
}

func TestEveryFindingHasAnAlertAndEveryAlertARemedyAndATest(t *testing.T) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations struct{ Summary, Remedy string }
			}
		}
	}
	alerts := readDeployed("prometheus/alerts.yml")
	tests := readDeployed("prometheus/alerts_test.yml")
	manual := string(must(os.ReadFile("../../docs/metrics.md")))
	check(t, yaml.Unmarshal([]byte(alerts), &file))
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			if rule.Annotations.Summary == "" || rule.Annotations.Remedy == "" ||
				!strings.Contains(tests, rule.Alert) || !strings.Contains(manual, "`"+rule.Alert+"`") {
				t.Errorf("%s lacks a summary, a remedy, a test or its line in docs/metrics.md", rule.Alert)
			}
		}
	}

	source := string(must(os.ReadFile("../../devicemgr/diagnose.go")))
	codes := regexp.MustCompile(`Code = "([a-z-]+)"`).FindAllStringSubmatch(source, -1)
	if len(codes) == 0 || len(file.Groups) == 0 {
		t.Fatal("found no findings, or no rules")
	}
	for _, code := range codes {
		if !regexp.MustCompile(`expr: [|\w\s(),]*ipu_finding\{code=~?"` + code[1] + `["|]`).MatchString(alerts) {
			t.Errorf("no alert is for the finding %s", code[1])
		}
	}
}

// There is no cluster here. The exporter is run as the DaemonSet says, seeing only what that mounts.
func TestTheDaemonSetMountsAllThatTheExporterReads(t *testing.T) {
	t.Parallel()
	var daemonSet struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Args   []string
						Mounts []struct {
							Name string
							Path string `yaml:"mountPath"`
						} `yaml:"volumeMounts"`
					}
					Volumes []struct {
						Name     string
						HostPath struct{ Path string } `yaml:"hostPath"`
					}
				}
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(readDeployed("kubernetes/daemonset.yaml")), &daemonSet))
	pod := daemonSet.Spec.Template.Spec
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 2, Hwmon: true})
	container := t.TempDir()
	cgroup := "/kubepods/pod7c9e6679-7425-40de-944b-e07fc1f90ae7/" + strings.Repeat("ab", 32)
	host.IPUs[1].Hold(hosttree.Process{PID: 42, Cgroup: cgroup})
	host.Put("var/log/pods/ml_train_7c9e6679-7425-40de-944b-e07fc1f90ae7/main/0.log", "")
	host.Put("etc/gctools/config.yaml", "expect: 2")
	host.Put("var/lib/gctools/resets.jsonl",
		`{"version":1,"time":"2027-01-02T09:00:00Z","address":"0000:20:00.0","result":"ok"}`)
	for _, mount := range pod.Containers[0].Mounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name {
				check(t, os.MkdirAll(filepath.Dir(container+mount.Path), 0o755))
				check(t, os.Symlink(host.Root+volume.HostPath.Path, container+mount.Path))
			}
		}
	}
	args := slices.Clone(pod.Containers[0].Args)
	root := slices.Index(args, "--root=/host")
	listen := slices.Index(args, "--web.listen-address=:9855")
	if root < 0 || listen < 0 {
		t.Fatalf("the arguments are %q", args)
	}
	args[root] = "--root=" + container + "/host"
	args[listen] = anyPort

	series := start(t, command("gc-exporter", args...)).scrape()
	series.Expect(t, `^ipu_(devices_expected|die_temperature_celsius)`, 2, 40.5, 41.5)
	series.Expect(t, `^ipu_holder_info.*pod_name="train",pod_namespace="ml",pod_uid="7c9e6679.*user="ml"|^ipu_host_info.*"ipu-host"`, 1, 1)
	series.Expect(t, `^ipu_resets_total.*"ok"`, 1, 0)
}
