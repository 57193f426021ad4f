package exporter

import (
	"compress/gzip"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
)

const (
	hiding  = "proc /proc proc rw,hidepid=invisible 0 0"
	showing = "proc /proc proc rw 0 0"
)

// traceOfJob matches the command, the user, the pid and the Slurm job that busyHost has.
var traceOfJob = regexp.MustCompile(`private-|\bml\b|\b(3141592|2718281)\b`)

// busyHost returns a host whose /proc hides processes, and which names a job in every place where it can.
func busyHost(dir string) *hosttree.Host {
	host := hosttree.Write(dir, hosttree.Options{IPUs: 3})
	host.WaitForSDK()
	host.Put("proc/mounts", hiding)
	host.Put("run/lock/.keep", "")
	host.IPUs[0].Hold(hosttree.Process{PID: 3141592, Command: "private-model", Cgroup: "/slurmstepd.scope/job_2718281/step_0"})
	host.IPUs[0].Report("graph name", "private-graph")
	host.IPUs[0].Report("ipu error state", "stopped in private-model")
	host.IPUs[1].Report("user process id", "3141592") // which does not have it open, so that its use is unknown
	host.IPUs[1].Report("user name", "ml")
	host.SDK.SetTool("gc-inventory", `echo "warning: private-model is slow" >&2; cat "${0%/*}/inventory.json"`)
	return host
}

func hostFlags(host *hosttree.Host, more ...string) []string {
	return append([]string{"--root", host.Root, "--sdk-bin", host.SDK.Dir}, more...)
}

func expectJob(t *testing.T, where, text string, shown bool) {
	t.Helper()
	if traceOfJob.MatchString(text) != shown {
		t.Errorf("%s: found %q, where shown should be %v, in:\n%s", where, traceOfJob.FindAllString(text, -1), shown, text)
	}
}

func (s *server) expectJobOnPages(when string, shown bool) {
	s.t.Helper()
	for _, page := range []string{"/metrics", "/snapshot"} {
		status, body := s.get(page)
		if status != http.StatusOK {
			s.t.Fatalf("%s: status %d", page, status)
		}
		expectJob(s.t, page+" "+when, string(body), shown)
	}
}

func TestThePagesAndTheLogFollowHidepid(t *testing.T) {
	t.Parallel()
	host := busyHost(t.TempDir())
	check(t, resetlog.Append(host.Root+"/var/lib/gctools", resetlog.Entry{
		Time: time.Now(), Address: host.IPUs[2].Address, Result: resetlog.Failed, User: "root", SudoUser: "ml",
		Killed: []driver.Holder{{Command: "private-killed"}}, Message: "held by private-model",
		Findings: []resetlog.Finding{{Code: "device-error", Message: "stopped in private-model"}},
	}))
	exporter := start(t, command("gc-exporter", hostFlags(host, anyPort, "--log.level=debug")...))
	exporter.expectJobOnPages("at first", false)
	series := exporter.scrape()
	series.Expect(t, `^ipu_attached`, 1, 0)
	series.Expect(t, `^ipu_holder_(hidden|info)`, 1)
	series.Expect(t, `^ipu_finding.*device-error`, 1)
	series.Expect(t, `^ipu_resets_total.*failed`, 0, 0, 1)
	_, document := exporter.get("/snapshot")
	for id, want := range []driver.Use{driver.Busy, driver.Unknown, driver.Idle} {
		if d := must(telemetry.Decode(document)).Devices[id]; d.Use != want || d.Available != (want == driver.Idle) {
			t.Errorf("gc-monitor --host gets %+v", d)
		}
	}
	await(t, "the old reset log to be closed", func() bool {
		return must(os.Stat(host.Root+"/var/lib/gctools/"+resetlog.FileName)).Mode().Perm() == 0o600
	})

	host.SDK.SetTool("gc-inventory", `echo "error: locked by private-model" >&2; exit 1`)
	exporter.awaitLog("sdk-unavailable")
	exporter.expectJobOnPages("while the SDK fails", false)
	expectJob(t, "the log", exporter.log(), false)

	host.Put("proc/mounts", showing)
	exporter.expectJobOnPages("without hidepid", true)
	host.Put("proc/mounts", hiding)
	exporter.expectJobOnPages("with hidepid again", false)
}

func TestShowUsers(t *testing.T) {
	t.Parallel()
	host := busyHost(t.TempDir())
	start(t, command("gc-exporter", hostFlags(host, anyPort, "--web.show-users")...)).expectJobOnPages("on request", true)
	expectJob(t, "--textfile", run(t, command("gc-exporter", hostFlags(host, "--textfile=-")...)), false)
	expectJob(t, "--textfile on request",
		run(t, command("gc-exporter", hostFlags(host, "--textfile=-", "--web.show-users")...)), true)
}

// selfSigned writes NAME.crt and NAME.key, which suit a server on the loopback address, a client and an authority.
func selfSigned(t *testing.T, dir, name string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = name
	write := func(suffix, kind string, content []byte) string {
		return writeFile(t, dir, name+suffix, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})))
	}
	return must(tls.LoadX509KeyPair(
		write(".crt", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private))),
		write(".key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))))
}

func TestOnlyAClientThatProvesWhoItIsSeesUsers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	authorities := x509.NewCertPool()
	authorities.AddCert(selfSigned(t, dir, "server").Leaf)
	certificates := []tls.Certificate{selfSigned(t, dir, "client")}
	const tlsOnly = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n"
	const optionalCertificate = tlsOnly + "  client_auth_type: VerifyClientCertIfGiven\n  client_ca_file: client.crt\n"
	password := fmt.Sprintf("basic_auth_users: {ops: %q}\n", must(bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)))
	config := writeFile(t, dir, "web.yaml", tlsOnly)
	exporter := start(t, command("gc-exporter", hostFlags(busyHost(t.TempDir()), anyPort, "--web.config.file", config)...))

	for _, test := range []struct {
		name, config, user string
		certificates       []tls.Certificate
		shown              bool
	}{
		{"TLS alone", tlsOnly, "", nil, false},
		{"a password", tlsOnly + password, "ops:right@", nil, true},
		{"a password that has been removed", tlsOnly, "ops:right@", nil, false},
		{"an unchecked certificate", tlsOnly + "  client_auth_type: RequireAnyClientCert\n", "", certificates, false},
		{"a checked certificate", optionalCertificate, "", certificates, true},
		{"no certificate, where one is optional", optionalCertificate, "", nil, false},
	} {
		writeFile(t, dir, "web.yaml", test.config)
		client := http.Client{Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: authorities, Certificates: test.certificates}, DisableKeepAlives: true,
		}}
		for _, page := range []string{"/metrics", "/snapshot"} {
			response := must(client.Get("https://" + test.user + exporter.address + page))
			body := string(must(io.ReadAll(response.Body)))
			check(t, response.Body.Close())
			if response.StatusCode != http.StatusOK {
				t.Errorf("%s: status %d", test.name, response.StatusCode)
			}
			expectJob(t, test.name, body, test.shown)
		}
	}
}

func TestACaptureOfAHostWithHidepidNamesNoJob(t *testing.T) {
	t.Parallel()
	host := busyHost(t.TempDir())
	path := filepath.Join(t.TempDir(), "capture.tar.gz")
	for mounts, shown := range map[string]bool{hiding: false, showing: true} {
		host.Put("proc/mounts", mounts)
		run(t, command("gc-info", hostFlags(host, "--capture", path)...))
		archive := must(gzip.NewReader(strings.NewReader(string(must(os.ReadFile(path))))))
		expectJob(t, mounts, string(must(io.ReadAll(archive))), shown)
	}
}

func TestWithHidepidNothingOfTheStateFolderShowsAJobToAnotherUser(t *testing.T) {
	t.Parallel()
	dir := folderForOtherUsers(t)
	for _, name := range []string{"gc-info", "gc-reset"} { // where any user can run them
		run(t, command("cp", must(os.Executable()), filepath.Join(dir, name)))
	}
	host := busyHost(dir + "/root")
	state := host.Root + "/var/lib/gctools"
	const operators, stranger = 61000, 61001
	check(t, os.MkdirAll(state, 0o755))
	check(t, os.Chown(state, 0, operators))
	check(t, os.Chmod(state, os.ModeSetgid|0o775))
	as := func(gid uint32, name string, args ...string) string {
		cmd := command(name, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: gid}}
		output, _ := cmd.CombinedOutput() // the output says what went wrong
		return string(output)
	}

	refusal, _ := command("gc-reset", hostFlags(host, "-d", string(host.IPUs[0].Address))...).CombinedOutput()
	expectJob(t, "root's refused reset", string(refusal), true)
	start(t, command("gc-exporter", hostFlags(host, anyPort)...)).scrape()

	expectJob(t, "an operator's --history", as(operators, dir+"/gc-reset", "--root", host.Root, "--history"), true)
	expectJob(t, "--history", as(stranger, dir+"/gc-reset", "--root", host.Root, "--history"), false)
	expectJob(t, "the files", as(stranger, "grep", "-r", "-a", "-s", "", state), false)
	var snapshot string
	await(t, "the exporter's snapshot", func() bool {
		snapshot = as(stranger, dir+"/gc-info", hostFlags(host, "--json", "-d", "0")...)
		return strings.Contains(snapshot, `"from_exporter": true`)
	})
	expectJob(t, "gc-info", snapshot, false)
	if !strings.Contains(snapshot, `"result": "refused"`) || !strings.Contains(snapshot, `"use": "busy"`) {
		t.Errorf("the user does not see the reset, or that the IPU is busy:\n%s", snapshot)
	}
}
