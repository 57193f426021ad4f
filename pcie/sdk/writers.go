package sdk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// writers collects who, other than root, can change what a tool executes.
type writers struct {
	owners  []owner // one entry for each user
	unknown string  // why any number of users may be able to, or ""
}

// An owner is a user other than root, with the first path found to be theirs.
type owner struct {
	uid  uint32
	path string
}

// findWriters examines a tool and the libraries that it may load, given its environment.
func findWriters(tool string, env []string) *writers {
	w := &writers{}
	folders := []string{filepath.Dir(tool)}
	resolved, info := w.follow(tool)
	if info != nil && filepath.Dir(resolved) != folders[0] {
		folders = append(folders, filepath.Dir(resolved))
	}
	for _, folder := range folders {
		lib := folder + "/../lib"
		_, err := os.Lstat(lib)
		if err == nil || filepath.Base(folder) == "bin" {
			w.addLibraries(lib)
		}
	}

	origin := folders[len(folders)-1]
	expand := strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin)
	for _, name := range []string{"LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT"} {
		value := lookupEnv(env, name)
		if value == "" {
			continue
		}
		isSearchPath := name == "LD_LIBRARY_PATH"
		separator := " "
		if isSearchPath {
			separator = ";"
		}
		for entry := range strings.SplitSeq(strings.ReplaceAll(value, separator, ":"), ":") {
			entry = expand.Replace(entry)
			switch {
			case strings.Contains(entry, "$"):
				w.addUnknown("only the loader knows where %s in %s leads", entry, name)
			case isSearchPath:
				w.addLibraries(entry) // An empty entry is the current folder.
			case strings.Contains(entry, "/"): // A bare name is looked up in the search path.
				w.follow(entry)
			}
		}
	}
	return w
}

// lookupEnv returns the last value of a variable, which is the one that os/exec passes on.
func lookupEnv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		value, found := strings.CutPrefix(pair, name+"=")
		if found {
			return value
		}
	}
	return ""
}

// addLibraries examines a folder that the loader searches, and the shared libraries in it.
func (w *writers) addLibraries(path string) {
	folder, info := w.follow(path)
	if info == nil || !info.IsDir() {
		return
	}
	w.addWriteBits(folder, info) // The sticky bit does not stop anyone from adding a library.
	entries, err := os.ReadDir(folder)
	if err != nil {
		w.addUnknown("%v", err)
	}
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".so") {
			w.followFrom(folder, entry.Name())
		}
	}
}

// follow resolves a path as the kernel would, and examines every step of the way. It returns the path without
// links and what is there, which is nil if there is nothing.
func (w *writers) follow(path string) (string, fs.FileInfo) {
	if !filepath.IsAbs(path) {
		current, err := os.Getwd()
		if err != nil {
			w.addUnknown("%q cannot be resolved: %v", path, err)
			return "", nil
		}
		path = current + "/" + path
	}
	return w.followFrom("/", "./"+path)
}

// followFrom is follow for a path that is relative to a folder with no links in its own path.
func (w *writers) followFrom(current, path string) (string, fs.FileInfo) {
	var info fs.FileInfo
	names := strings.Split(path, "/")
	for links := 0; len(names) > 0; {
		next := filepath.Join(current, names[0])
		names = names[1:]
		var err error
		info, err = os.Lstat(next)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			if isShared(current) {
				w.addUnknown("other users can create %s", next)
			}
			return "", nil
		}
		if err != nil {
			w.addUnknown("%v", err)
			return "", nil
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			w.addOwner(next, info)
			if !info.IsDir() || info.Mode()&fs.ModeSticky == 0 {
				w.addWriteBits(next, info)
			}
			current = next
			continue
		}

		if isShared(current) { // In a sticky folder, a link's owner can replace it.
			w.addOwner(next, info)
		}
		links++
		target, err := os.Readlink(next)
		if err != nil || links > maxLinks {
			w.addUnknown("the link %s cannot be followed", next)
			return "", nil
		}
		if filepath.IsAbs(target) {
			current = "/"
		}
		names = append(strings.Split(target, "/"), names...)
	}
	return current, info
}

// isShared reports whether users other than its owner can add names to a folder.
func isShared(folder string) bool {
	info, err := os.Stat(folder)
	return err != nil || info.Mode()&0o022 != 0
}

func (w *writers) addOwner(path string, info fs.FileInfo) {
	uid := info.Sys().(*syscall.Stat_t).Uid
	known := slices.ContainsFunc(w.owners, func(o owner) bool { return o.uid == uid })
	if uid != 0 && !known {
		w.owners = append(w.owners, owner{uid, path})
	}
}

// addWriteBits also covers an ACL that allows writing, which shows as the group's write bit.
func (w *writers) addWriteBits(path string, info fs.FileInfo) {
	switch {
	case info.Mode()&0o002 != 0:
		w.addUnknown("any user can write to %s", path)
	case info.Mode()&0o020 != 0:
		w.addUnknown("group %d can write to %s", info.Sys().(*syscall.Stat_t).Gid, path)
	}
}

func (w *writers) addUnknown(format string, args ...any) {
	if w.unknown == "" {
		w.unknown = fmt.Sprintf(format, args...)
	}
}

// reason says why the tool is not root's alone. It is "" if it is.
func (w *writers) reason() string {
	if w.unknown != "" {
		return w.unknown
	}
	var reasons []string
	for _, o := range w.owners[:min(len(w.owners), 2)] {
		reasons = append(reasons, fmt.Sprintf("uid %d owns %s", o.uid, o.path))
	}
	return strings.Join(reasons, " and ")
}
