package resetlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"example.com/gctools/internal/statedir"
)

const hiddenUser = "a hidden user"

// Anonymous returns the entry without its users, its killed holders, and the text that could name either.
func (e Entry) Anonymous() Entry {
	e.User = hiddenUser
	e.SudoUser = ""
	e.Killed = nil
	e.Message = ""
	e.Findings = slices.Clone(e.Findings)
	for i := range e.Findings {
		e.Findings[i].Message = "hidden"
	}
	return e
}

// Anonymous returns a copy whose entries are anonymous.
func (s Summary) Anonymous() Summary {
	s.Recent = slices.Clone(s.Recent)
	for i, entry := range s.Recent {
		s.Recent[i] = entry.Anonymous()
	}
	return s
}

// MakePrivate closes the log, the rotated logs and the summary to other users, and leaves them the anonymous copy of
// the summary. It is for hosts where users may not see each other's processes.
func MakePrivate(dir string) error {
	paths := append(rotatedLogs(dir), filepath.Join(dir, FileName), filepath.Join(dir, summaryName))
	var errs []error
	hasFiles := false
	for _, path := range paths {
		file, err := statedir.Open(path, os.O_RDONLY)
		if err == nil { // A file that is missing, or that even we cannot read, reveals nothing.
			errs = append(errs, closeToOthers(file), file.Close())
			hasFiles = true
		}
	}
	spare, ok := readTally(filepath.Join(dir, spareName))
	switch {
	case slices.ContainsFunc(spare.Recent, func(e Entry) bool { return e.User != hiddenUser }): // from release 0.2.0
		errs = append(errs, saveSummary(dir))
	case hasFiles && !ok:
		_ = saveSummary(dir) // Without a copy nothing is revealed, and other users are told that the log is closed.
	}
	return errors.Join(errs...)
}

// closeToOthers takes permissions away, unless the file is private already. Only its owner can do that.
func closeToOthers(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	folder, err := os.Stat(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	allowed := privateMode(folder)
	if groupOf(info) != groupOf(folder) {
		allowed = 0o600
	}
	switch {
	case info.Mode().Perm()&^allowed == 0:
		return nil
	case everyoneWritesIn(folder):
		return fmt.Errorf("%s stays open, since every user may log resets in its folder", file.Name())
	}
	return file.Chmod(info.Mode().Perm() & allowed)
}

// privateMode lets in the folder's group if the folder is shared with that group, as the packages share it.
func privateMode(folder fs.FileInfo) fs.FileMode {
	const shared = fs.ModeSetgid | 0o020
	if folder.Mode()&shared == shared {
		return 0o660
	}
	return 0o600
}

func everyoneWritesIn(folder fs.FileInfo) bool { return folder.Mode()&0o002 != 0 }

func groupOf(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Gid }

// summaryMode returns the permissions of the summary, which must not be open to users who cannot read the log.
func summaryMode(dir string) fs.FileMode {
	folder, err := os.Stat(dir)
	if err != nil {
		return 0o600
	}
	log, err := os.Lstat(filepath.Join(dir, FileName))
	if err != nil { // It has just been rotated.
		log, err = os.Lstat(filepath.Join(dir, summaryName))
	}
	if err == nil && log.Mode()&0o004 == 0 && folder.Mode()&0o005 != 0 {
		return privateMode(folder)
	}
	return folder.Mode() & 0o666
}
