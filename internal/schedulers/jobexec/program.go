package jobexec

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// defaultPath is where the C library looks for a program if PATH is not set.
const defaultPath = "/bin:/usr/bin"

// CheckProgram says why a program could not be started, as far as that can be told without starting it. The error is
// a syscall.Errno.
func CheckProgram(name string) error {
	return search(name, checkExecutable)
}

func checkExecutable(path string) error {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFREG {
		return syscall.EACCES
	}
	return unix.Faccessat(unix.AT_FDCWD, path, unix.X_OK, unix.AT_EACCESS)
}

// startProgram starts a program as execvp(3) does. Package exec differs in where it looks, and does not give a script
// with no #! line to the shell.
func startProgram(args, env []string) (process *os.Process, err error) {
	attributes := &os.ProcAttr{Env: env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: endWithParent()}
	err = search(args[0], func(path string) error {
		if err := checkExecutable(path); err != nil {
			return err
		}
		process, err = os.StartProcess(path, args, attributes)
		if errors.Is(err, syscall.ENOEXEC) {
			process, err = os.StartProcess(shell, append([]string{shell, "--", path}, args[1:]...), attributes)
		}
		return errors.Unwrap(err)
	})
	return process, err
}

// search tries each place where a program may be, until one works or fails for a reason that another place cannot mend.
func search(name string, try func(path string) error) error {
	if name == "" || strings.Contains(name, "/") {
		return try(name)
	}
	folders, isSet := os.LookupEnv("PATH")
	if !isSet {
		folders = defaultPath
	}
	failure := syscall.ENOENT
	for folder := range strings.SplitSeq(folders, ":") {
		path := name // an empty entry is the current folder
		if folder != "" {
			path = folder + "/" + name
		}
		err := try(path)
		errno, _ := errors.AsType[syscall.Errno](err)
		switch errno {
		case syscall.EACCES:
			failure = errno
		case syscall.ENOENT, syscall.ENOTDIR, syscall.ESTALE, syscall.ENODEV, syscall.ETIMEDOUT:
		default:
			return err
		}
	}
	return failure
}
