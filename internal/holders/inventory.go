package holders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/lazyregexp"
)

const (
	// maxWrapperDepth is how many generations may lie between gc-inventory and the process that opens the nodes.
	maxWrapperDepth = 4
	maxWrapperSize  = 64 << 10
)

// watchingCommands are the commands of ours that start no job, and no tool that attaches.
var watchingCommands = []string{"gc-exporter", "gc-monitor"}

// wrappedTool matches a script's line that names another gc-inventory by its full path, outside a comment.
var wrappedTool = lazyregexp.New(`(?m)^(?:[^#\n]*[\s"'=])?(/[^\s"'$#]*/gc-inventory)(?:[\s"']|$)`)

// An inventoryTool recognises the SDK's gc-inventory among the processes that have a node open. It opens nodes
// without attaching, and exporters run it all the time. A process's name is no evidence, since any job can take it.
type inventoryTool struct {
	// executables are the tool itself and, if that is a wrapper script, the gc-inventory that it names.
	executables []identity
	// script is the tool if it is a script, and interpreter is the program that runs it.
	script      identity
	interpreter identity
	// watchers are our watching commands. What they start is the SDK, whatever a wrapper has replaced itself with.
	watchers []identity
}

// findInventoryTool recognises nothing if the path is empty or leads nowhere.
func findInventoryTool(path string) inventoryTool {
	file, err := identify(unix.AT_FDCWD, path)
	if err != nil {
		return inventoryTool{}
	}
	tool := inventoryTool{executables: []identity{file}}
	text, isScript := strings.CutPrefix(readFileStart(path, maxWrapperSize), "#!")
	if !isScript {
		return tool
	}

	tool.script = file
	tool.interpreter, _ = identify(unix.AT_FDCWD, interpreterOf(text))
	for _, match := range wrappedTool().FindAllStringSubmatch(text, -1) {
		tool.executables = appendIdentity(tool.executables, match[1])
	}
	self, err := os.Executable()
	if err != nil {
		return tool
	}
	for _, command := range watchingCommands {
		tool.watchers = appendIdentity(tool.watchers, filepath.Join(filepath.Dir(self), command))
	}
	return tool
}

// interpreterOf takes the text of a script after its "#!".
func interpreterOf(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	words := strings.Fields(line)
	if len(words) == 0 {
		return ""
	}
	if filepath.Base(words[0]) == "env" && len(words) > 1 {
		return filepath.Join(filepath.Dir(words[0]), words[1])
	}
	return words[0]
}

func appendIdentity(identities []identity, path string) []identity {
	file, err := identify(unix.AT_FDCWD, path)
	if err != nil {
		return identities
	}
	return append(identities, file)
}

// isRunBy reports whether the process is the tool, or was started by it.
func (t inventoryTool) isRunBy(all *processes, pid int) bool {
	if len(t.executables) == 0 {
		return false
	}
	for generation := 0; generation <= maxWrapperDepth && pid > 1; generation++ {
		dir := all.dir(pid)
		executable, err := identify(unix.AT_FDCWD, dir+"/exe")
		switch {
		case err != nil:
			return false
		case slices.Contains(t.executables, executable):
			return true
		case executable == t.interpreter && hasOpen(dir, t.script):
			return true
		case generation > 0 && slices.Contains(t.watchers, executable):
			return true
		}
		pid = all.parent(pid)
	}
	return false
}

// hasOpen reports whether a process has the file open, as a shell has the script that it runs.
func hasOpen(dir string, file identity) bool {
	descriptors, _ := os.ReadDir(dir + "/fd") // a process that has ended has none
	return slices.ContainsFunc(descriptors, func(descriptor os.DirEntry) bool {
		target, err := identify(unix.AT_FDCWD, dir+"/fd/"+descriptor.Name())
		return err == nil && target == file
	})
}
