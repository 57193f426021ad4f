package schedulers

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxCommand is the length at which the kernel cuts the name of a process.
const maxCommand = 15

// IsRunning reports whether the caller can see a process of this name. The root holds the host's /proc, if not "".
func IsRunning(root, program string) bool {
	proc := os.DirFS(filepath.Join("/", root, "proc"))
	files, _ := fs.Glob(proc, "[0-9]*/stat") // Only a bad pattern gives an error.
	name := " (" + program[:min(len(program), maxCommand)] + ") "
	return slices.ContainsFunc(files, func(file string) bool {
		stat, err := fs.ReadFile(proc, file) // It fails if the process has just ended.
		return err == nil && strings.Contains(string(stat), name)
	})
}
