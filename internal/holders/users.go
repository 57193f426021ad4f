package holders

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/gctools/driver"
)

const (
	// lookupWait is how long after the start of a user's first lookup a caller still waits for it.
	lookupWait = 300 * time.Millisecond
	// lookupTimeout is how long a lookup may go on in the background.
	lookupTimeout = 10 * time.Second
	// lookupRetry is how long a failed lookup is remembered.
	lookupRetry = 5 * time.Second
	// maxLookups is how many lookups run at once.
	maxLookups = 32
)

// users turns uids into names. A name that was found is kept, so that a directory's outage changes no label.
type users struct {
	passwd string
	// askDirectory returns a uid's name, or "". It is nil for a host under another root, whose users are not ours.
	askDirectory func(ctx context.Context, uid string) string

	lifetime context.Context
	close    context.CancelFunc
	slots    chan struct{}

	mu    sync.Mutex
	byUID map[string]*user
}

type user struct {
	name      string        // "" until it is found
	pending   chan struct{} // closed when the lookup under way ends; nil if there is none
	waitUntil time.Time
	retryAt   time.Time
}

func newUsers(root string) *users {
	u := &users{
		passwd: filepath.Join(root, "etc/passwd"),
		slots:  make(chan struct{}, maxLookups),
		byUID:  map[string]*user{},
	}
	u.lifetime, u.close = context.WithCancel(context.Background())
	if root == "/" {
		u.askDirectory = getent
	}
	return u
}

// name sets the process's user to its name if that is known by now, and otherwise to the number, as ls and ps do.
// It never waits: the directory is asked in the background.
func (u *users) name(process *Process) {
	name := u.lookUp(process.UID)
	process.UserKnown = name != ""
	process.User = process.UID
	if process.UserKnown {
		process.User = name
	}
}

func (u *users) lookUp(uid string) string {
	if uid == "" {
		return ""
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	entry := u.byUID[uid]
	if entry == nil {
		entry = &user{waitUntil: time.Now().Add(lookupWait)}
		u.byUID[uid] = entry
	}
	if entry.name != "" || entry.pending != nil || time.Now().Before(entry.retryAt) {
		return entry.name
	}
	entry.name = nameIn(readFile(u.passwd), uid)
	entry.retryAt = time.Now().Add(lookupRetry)
	if entry.name == "" && u.askDirectory != nil {
		entry.pending = make(chan struct{})
		go u.lookUpInDirectory(uid, entry)
	}
	return entry.name
}

func (u *users) lookUpInDirectory(uid string, entry *user) {
	u.slots <- struct{}{}
	ctx, cancel := context.WithTimeout(u.lifetime, lookupTimeout)
	name := u.askDirectory(ctx, uid)
	cancel()
	<-u.slots

	u.mu.Lock()
	defer u.mu.Unlock()
	entry.name = name
	entry.retryAt = time.Now().Add(lookupRetry)
	close(entry.pending)
	entry.pending = nil
}

// wait gives the users' first lookups the rest of their lookupWait, so that a fast directory's names are in the
// first answer. It does not wait at all if that could use up the caller's own time.
func (u *users) wait(ctx context.Context) {
	deadline, limited := ctx.Deadline()
	if limited && time.Until(deadline) < 2*lookupWait {
		return
	}
	var recent []user
	u.mu.Lock()
	for _, entry := range u.byUID {
		if entry.pending != nil && time.Now().Before(entry.waitUntil) {
			recent = append(recent, *entry)
		}
	}
	u.mu.Unlock()

	for _, entry := range recent {
		select {
		case <-entry.pending:
		case <-time.After(time.Until(entry.waitUntil)):
		case <-ctx.Done():
		}
	}
}

// UserName returns the name that holders with a uid are given on the host under root, or "" if the uid has none.
// Unlike a search for holders, it waits for the user directory.
func UserName(ctx context.Context, root, uid string) string {
	name := nameIn(readFile(filepath.Join("/", root, "etc/passwd")), uid)
	if name != "" || filepath.Join("/", root) != "/" {
		return name
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return getent(ctx, uid)
}

// getent asks the directory in which a cluster keeps its users. A program without cgo has no other way to reach it.
func getent(ctx context.Context, uid string) string {
	cmd := exec.CommandContext(ctx, "/usr/bin/getent", "passwd", uid)
	cmd.SysProcAttr = endWithParent()
	cmd.WaitDelay = lookupWait
	entry, _ := cmd.Output() // whatever went wrong, there is no name
	return nameIn(string(entry), uid)
}

func nameIn(passwd, uid string) string {
	for line := range strings.Lines(passwd) {
		fields := strings.SplitN(line, ":", 4)
		if len(fields) == 4 && fields[2] == uid {
			return driver.Printable(fields[0])
		}
	}
	return ""
}

// uidIn returns the real uid in the text of /proc/PID/status, or "" if it has none.
func uidIn(status string) string {
	_, uids, _ := strings.Cut(status, "\nUid:")
	var uid uint32
	if _, err := fmt.Sscan(uids, &uid); err != nil {
		return ""
	}
	return fmt.Sprint(uid)
}
