//go:build !linux

package holders

import "syscall"

// Elsewhere there is only ever a copy of a Linux host's files to search, and nothing to watch.

func identify(dir int, path string) (identity, error) { return identifyByStat(dir, path) }

func querySharedFiles(int, []byte, func(string)) error { return syscall.ENOTTY }

func shareFiles(string, string) bool { return false }

func endWithParent() *syscall.SysProcAttr { return nil }

type watcher struct{}

func newWatcher() *watcher              { return &watcher{} }
func (*watcher) watch(string, []string) {}
func (*watcher) fired() int             { return 0 }
func (*watcher) close()                 {}
