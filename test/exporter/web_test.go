package exporter

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"example.com/gctools/test/hosttree"
)

func oneIPU(t *testing.T) string {
	return "--root=" + hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1}).Root
}

func TestTLSAndAPasswordGuardEveryPage(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	dir := t.TempDir()
	certificate := lender.TLS.Certificates[0]
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: certificate.Certificate[0]},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))},
	} {
		writeFile(t, dir, name, string(pem.EncodeToMemory(block)))
	}
	config := writeFile(t, dir, "web.yaml", fmt.Sprintf(
		"tls_server_config: {cert_file: cert.pem, key_file: key.pem}\nbasic_auth_users: {prometheus: %q}\n",
		must(bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost))))
	exporter := start(t, command("gc-exporter", anyPort, oneIPU(t), "--web.config.file", config))

	for _, path := range []string{"/", "/metrics", "/snapshot", "/healthz"} {
		for user, want := range map[string]int{"": 401, "prometheus:wrong@": 401, "prometheus:right@": 200} {
			response, err := lender.Client().Get("https://" + user + exporter.address + path)
			check(t, err)
			check(t, response.Body.Close())
			if response.StatusCode != want {
				t.Errorf("%s as %q: status %d", path, user, response.StatusCode)
			}
		}
	}
	if status, _ := exporter.get("/metrics"); status != http.StatusBadRequest {
		t.Errorf("without TLS: status %d", status)
	}
}

func TestSocketActivation(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	socket := must(listener.(*net.TCPListener).File())
	defer socket.Close()
	cmd := command("sh", "-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec gc-exporter --web.systemd-socket "$0"`, oneIPU(t))
	cmd.ExtraFiles = []*os.File{socket}
	exporter := start(t, cmd)
	exporter.scrape().Expect(t, `^ipu_up`, 1)
	if exporter.address != listener.Addr().String() {
		t.Errorf("it listens on %s, not on the socket %s", exporter.address, listener.Addr())
	}
}

func TestAPortThatIsTaken(t *testing.T) {
	t.Parallel()
	first := start(t, command("gc-exporter", anyPort, oneIPU(t)))
	second := command("gc-exporter", "--web.listen-address", first.address, oneIPU(t))
	output, _ := second.CombinedOutput()
	if second.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "choose another with --web.listen-address") {
		t.Errorf("%v: %s", second.ProcessState, output)
	}
}

func TestANewTextfileIsReadableWhateverTheUmask(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/ipu.prom"
	for _, want := range []os.FileMode{0o644, 0o640} {
		run(t, command("sh", "-c", `umask 077; exec gc-exporter "$@"`, "sh", oneIPU(t), "--textfile", path))
		if mode := must(os.Stat(path)).Mode(); mode != want {
			t.Errorf("the mode is %v, and should be %v", mode, want)
		}
		check(t, os.Chmod(path, 0o640)) // the site's own choice
	}
}
