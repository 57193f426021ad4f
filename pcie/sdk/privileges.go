package sdk

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

const (
	// noGroup is the group of a user whom the user directory does not know.
	noGroup = 65534
	// lookupTimeout limits the wait for the user directory, and accountLifetime is how long its answer is used.
	lookupTimeout   = 2 * time.Second
	accountLifetime = time.Minute

	trustRemedy = "make it root's alone (chown -R root: and chmod -R go-w), " +
		"or copy the SDK to a folder that is, such as /opt"
)

// privileges are what this process has and an ordinary user's does not.
type privileges struct {
	root          bool
	maySwitchUser bool
	capabilities  bool // held by a user other than root
}

// A restriction is how a tool is kept from our privileges. With the zero value, it runs as we do.
type restriction struct {
	reason  string   // who else can change the tool
	account *account // the user to run it as; if nil, it runs as our user without capabilities
}

// restrictionFor decides how to run a tool, from the state of its files at this moment.
func (t *Tools) restrictionFor(ctx context.Context, path string) (restriction, error) {
	held := currentPrivileges()
	if !held.root && !held.capabilities {
		return restriction{}, nil
	}
	found := findWriters(path, append(os.Environ(), t.Env...))
	reason := driver.Printable(found.reason())
	if reason == "" || !held.root {
		return restriction{reason: reason}, nil
	}
	if found.unknown != "" || len(found.owners) > 1 || !held.maySwitchUser {
		return restriction{}, fmt.Errorf("%w: %s is not run as root, because %s; %s",
			driver.ErrNotPermitted, filepath.Base(path), reason, trustRemedy)
	}
	return restriction{reason: reason, account: t.accounts.lookup(ctx, found.owners[0].uid)}, nil
}

// explain adds the restriction to a tool's failure, since it may be the cause.
func (r restriction) explain(err error) error {
	switch {
	case r.reason == "":
		return err
	case r.account == nil:
		return fmt.Errorf("%w (it gets none of our capabilities, because %s; %s)", err, r.reason, trustRemedy)
	}
	return fmt.Errorf("%w (it runs as its owner and not as root, because %s; %s)", err, r.reason, trustRemedy)
}

// MayOpen reports whether the tools, as they would be run now, could open a file for reading and writing.
// It does not open the file. It is false if the file is missing, or if the tools would be refused.
func (t *Tools) MayOpen(path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 2*lookupTimeout)
	defer cancel()
	restricted, err := t.restrictionFor(ctx, filepath.Join(t.Dir, inventoryTool))
	if err != nil {
		return false
	}
	if restricted.account != nil {
		// Asking as that user leaves groups, ACLs and the folders on the way to the kernel.
		test := exec.CommandContext(ctx, "/bin/sh", "-c", `test -r "$1" && test -w "$1"`, "sh", path)
		test.Env = []string{}
		test.SysProcAttr = &syscall.SysProcAttr{Credential: &restricted.account.credential, Setsid: true}
		return test.Run() == nil
	}
	if restricted.reason == "" && toolsInheritCapabilities() {
		return unix.Faccessat(unix.AT_FDCWD, path, unix.R_OK|unix.W_OK, unix.AT_EACCESS) == nil
	}
	return unix.Access(path, unix.R_OK|unix.W_OK) == nil // It ignores the capabilities of a user other than root.
}

// An account is a user to run a tool as. It is not changed once it has been looked up.
type account struct {
	credential syscall.Credential
	env        []string // HOME and USER, if they are known
	expires    time.Time
}

// inheritedVariables are the prefixes of the variables that a tool gets when it runs as another user.
var inheritedVariables = []string{
	"PATH=", "LD_", "LANG=", "LC_", "TZ=", "GCDA_", "IPU", "POPLAR_", "VIPU_", "RDMAV_", "IBV_",
}

// environment leaves out the rest of root's variables, which may hold secrets.
func (a *account) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc(inheritedVariables, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	return append(env, a.env...)
}

// accountCache remembers the last account, so that a watcher does not ask the user directory for every query.
type accountCache struct {
	mu   sync.Mutex
	last *account
}

func (c *accountCache) lookup(ctx context.Context, uid uint32) *account {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last != nil && c.last.credential.Uid == uid && time.Now().Before(c.last.expires) {
		return c.last
	}
	found := lookupAccount(ctx, uid)
	if ctx.Err() == nil {
		c.last = found
	}
	return found
}

// lookupAccount never fails: a user who cannot be looked up has no groups.
func lookupAccount(ctx context.Context, uid uint32) *account {
	found := &account{
		credential: syscall.Credential{Uid: uid, Gid: noGroup},
		expires:    time.Now().Add(accountLifetime),
	}
	id := strconv.FormatUint(uint64(uid), 10)
	var groups []string // The primary group comes first.
	local, err := user.LookupId(id)
	if err == nil {
		found.env = []string{"HOME=" + local.HomeDir, "USER=" + local.Username}
		others, _ := local.GroupIds() // The primary group is better than none.
		groups = append([]string{local.Gid}, others...)
	}

	// Without cgo, os/user reads only the local files. The id command also asks LDAP.
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "/usr/bin/id", "-G", id)
	command.Env = []string{}
	command.WaitDelay = exitGrace
	output, err := command.Output()
	if err == nil {
		groups = strings.Fields(string(output))
	}

	for _, group := range groups {
		gid, err := strconv.ParseUint(group, 10, 32)
		if err == nil {
			found.credential.Groups = append(found.credential.Groups, uint32(gid))
		}
	}
	if len(found.credential.Groups) > 0 {
		found.credential.Gid = found.credential.Groups[0]
	}
	return found
}
