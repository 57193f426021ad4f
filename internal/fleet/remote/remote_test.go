package remote

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"ipu-07":                        "http://ipu-07:9855/snapshot",
		" IPU-07.Lab:9000 ":             "http://ipu-07.lab:9000/snapshot",
		"HTTPS://ipu-07":                "https://ipu-07:9855/snapshot",
		"http://ipu-07:9855/metrics":    "http://ipu-07:9855/snapshot",
		"https://gate:443/ipu/snapshot": "https://gate:443/ipu/snapshot",
		"10.1.0.7/":                     "http://10.1.0.7:9855/snapshot",
		"::1":                           "http://[::1]:9855/snapshot",
		"[fd00::7]:80":                  "http://[fd00::7]:80/snapshot",
		"fe80::7%eth0":                  "http://[fe80::7%25eth0]:9855/snapshot",
	} {
		if host, err := ParseHost(text, false); err != nil || host.URL != want {
			t.Errorf("%q: got %v (%v), want %s", text, host, err, want)
		}
	}
	for text, want := range map[string]string{"a": "https://a:9855/snapshot", "http://a": "http://a:9855/snapshot"} {
		if host, err := ParseHost(text, true); err != nil || host.URL != want {
			t.Errorf("%q with a password: got %v (%v), want %s", text, host, err, want)
		}
	}
	for _, text := range []string{
		"", ":9855", "a b", "a,b", "a:0", "a:99999", "a:x", "ftp://a", "a?x=1", "-a", "a\x1b", "ipu-[01-08]", "ml:secret@a",
	} {
		if host, err := ParseHost(text, false); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v (%v)", text, host, err)
		}
	}
}

func TestParseHosts(t *testing.T) {
	for list, want := range map[string]string{
		"ipu-[08-10,7],login":         "ipu-08 ipu-09 ipu-10 ipu-7 login",
		"https://r[1-2]n[0-1].lab:80": "r1n0.lab:80 r1n1.lab:80 r2n0.lab:80 r2n1.lab:80",
		"10.1.0.[9-10], a:[1,3]":      "10.1.0.9 10.1.0.10 a:1 a:3",
		"[fd00::7]:[80-81],[::1],::2": "[fd00::7]:80 [fd00::7]:81 [::1] [::2]",
	} {
		hosts, err := ParseHosts(list, false)
		var names []string
		for _, host := range hosts {
			names = append(names, host.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%q: got %s (%v), want %s", list, got, err, want)
		}
	}
	for _, list := range []string{
		"", ",", "a[1", "a1]", "a[]", "a[2-1]", "a[x-y]", "a[0-99999999999]", "a[0-999]b[0-999]", "ml:secret,[@a",
		"a[1-60000]" + strings.Repeat("x", 1<<20),
	} {
		if hosts, err := ParseHosts(list, false); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %d hosts (%v)", list, len(hosts), err)
		}
	}
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadHosts(t *testing.T) {
	want := []Host{
		{"a", "http://a:9855/snapshot"}, {"b:1", "http://b:1/snapshot"},
		{"https://a:9855/snapshot", "https://a:9855/snapshot"},
	}
	for _, content := range []string{
		"a\nb:1\nhttps://a", "\ufeff# rack 1\r\n\r\n a\t# ours\r\nb:1\r\nA:9855\r\nhttps://a\r\n", "a\rb:1\rhttps://a\r",
	} {
		if hosts, err := ReadHosts(writeFile(t, content), false); err != nil || !slices.Equal(Distinct(hosts), want) {
			t.Errorf("%q: got %v (%v)", content, hosts, err)
		}
	}
	for content, want := range map[string]string{
		"# none\n": "names no host", "a\nb slots=4\n": `:2: "b slots=4" is not a host`,
	} {
		if _, err := ReadHosts(writeFile(t, content), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

const document = `{"version":1,"time":"2027-01-02T09:00:00Z","host":"ipu\u001b-07","devices":[]}`

// ask returns the name in the snapshot, or the error.
func ask(t *testing.T, options Options, address string) string {
	client, err := NewClient(options)
	if err != nil {
		return err.Error()
	}
	defer client.transport.CloseIdleConnections()
	host, err := ParseHost(address, false)
	if err != nil {
		t.Fatal(err)
	}
	s, err := client.Snapshot(t.Context(), host)
	if err != nil {
		return err.Error()
	}
	return s.HostName
}

func TestAnswers(t *testing.T) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	zipped := func(w http.ResponseWriter) *gzip.Writer {
		w.Header().Set("Content-Encoding", "gzip")
		return gzip.NewWriter(w)
	}
	for i, test := range []struct {
		want  string
		serve http.HandlerFunc
	}{
		{"ipu?-07", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, document) }},
		{"ipu?-07", func(w http.ResponseWriter, _ *http.Request) {
			zip := zipped(w)
			fmt.Fprint(zip, document)
			zip.Close()
		}},
		{"larger than 4 MiB", func(w http.ResponseWriter, r *http.Request) { // small on the wire, and without end
			for zip := zipped(w); r.Context().Err() == nil; zip.Flush() {
				fmt.Fprint(zip, strings.Repeat(" ", 1<<20))
			}
		}},
		{"not a snapshot", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }},
		{"is that the port of gc-exporter?", http.NotFound},
		{"it answers 503: ?[2Jno bus", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "\x1b[2Jno bus\nmore", http.StatusServiceUnavailable)
		}},
		{"it redirects", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/0/snapshot", http.StatusFound)
		}},
		{"before its answer was complete", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9")
		}},
	} {
		mux.Handle(fmt.Sprintf("/%d/snapshot", i), test.serve)
		if got := ask(t, Options{}, fmt.Sprintf("%s/%d", server.URL, i)); !strings.Contains(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
	got := ask(t, Options{}, strings.Replace(server.URL, "http", "https", 1))
	if !strings.Contains(got, "does not use TLS") {
		t.Errorf("got %q", got)
	}
}

func TestTLSAndPassword(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ops" || password != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, document)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for options, want := range map[Options]string{
		{ca, "ops", "right"}:          "ipu?-07",
		{ca, "ops", "wrong"}:          "does not accept the password of user ops",
		{CAFile: ca}:                  "give --login and --password-file",
		{"", "ops", "right"}:          "--ca-file",
		{CAFile: writeFile(t, "ops")}: "holds no certificate",
	} {
		if got := ask(t, options, server.URL); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", options, got, want)
		}
	}
}

func TestAHostThatStallsIsGivenUp(t *testing.T) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := NewClient(Options{})
			client.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
				ours, theirs := net.Pipe()
				go func() {
					_, _ = theirs.Read(make([]byte, 4096))
					_, _ = io.WriteString(theirs, sent)
				}()
				return ours, nil
			}
			_, err := client.Snapshot(t.Context(), Host{URL: "http://pipe/snapshot"})
			if err == nil || err.Error() != "no answer within 5s" {
				t.Errorf("got %v", err)
			}
		})
	}
}
