package gcexporter

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"os"
	"sync"

	urfave "github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/bcrypt"

	"example.com/gctools/internal/host"
)

// An access decides who is told which users hold the IPUs, and who may read the history.
type access struct {
	// hidesProcesses reports whether /proc hides processes at this moment.
	hidesProcesses func() bool
	showUsers      bool   // --web.show-users
	openHistory    bool   // --web.history
	webConfig      string // --web.config.file

	accepted sync.Map // the digests of passwords that matched a hash, since bcrypt is slow
}

func newAccess(c *urfave.Context, h *host.Host) *access {
	return &access{
		hidesProcesses: h.HidesProcesses, showUsers: c.Bool("web.show-users"), webConfig: c.String("web.config.file"),
		openHistory: c.Bool("web.history"),
	}
}

// hidesUsers reports whether users must be left out for a reader who is not known, such as that of a file or a log.
func (a *access) hidesUsers() bool { return !a.showUsers && a.hidesProcesses() }

// choose returns a handler that gives each request the version of a page that it may see.
func (a *access) choose(full, anonymous http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := full
		if a.hidesUsersFrom(r) {
			page = anonymous
		}
		page.ServeHTTP(w, r)
	}
}

// hidesUsersFrom reports whether users must be left out of the answer to a request. TLS alone says nothing of who is
// asking, and nor does a client's certificate that no authority has signed.
func (a *access) hidesUsersFrom(r *http.Request) bool {
	hasCertificate := r.TLS != nil && len(r.TLS.VerifiedChains) > 0
	return !hasCertificate && a.hidesUsers() && !a.hasPassword(r)
}

// checkHistory returns an error unless a request may read the history. Even on loopback, that tells more than /proc does.
func (a *access) checkHistory(r *http.Request) error {
	switch {
	case !a.openHistory && !a.hasPassword(r):
		return errors.New("gc-exporter serves its history only behind a password (--web.config.file), or with --web.history")
	case a.hidesUsersFrom(r):
		return errors.New("/proc hides processes (hidepid), so gc-exporter serves its history only behind a password " +
			"(--web.config.file), or with --web.show-users too")
	}
	return nil
}

// hasPassword checks the password a second time. The toolkit lets every request through while its file lists no
// users, as when the file is being written, and does not say which requests it has checked.
func (a *access) hasPassword(r *http.Request) bool {
	user, password, given := r.BasicAuth()
	if !given || a.webConfig == "" {
		return false
	}
	var config struct {
		Hashes map[string]string `yaml:"basic_auth_users"`
	}
	text, err := os.ReadFile(a.webConfig)
	if err != nil || yaml.Unmarshal(text, &config) != nil {
		return false
	}
	hash := config.Hashes[user]
	digest := sha256.Sum256([]byte(hash + "\x00" + password))
	if _, known := a.accepted.Load(digest); known {
		return true
	}
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil {
		return false
	}
	a.accepted.Store(digest, true)
	return true
}
