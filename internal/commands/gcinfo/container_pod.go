package gcinfo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/words"
	"example.com/gctools/pcie/sdk"
)

// This file has the arguments of --container-args for an IPU-POD. They are used as $(gc-info --container-args), where a
// shell splits words and ignores quotes. So no argument may have a character that would need them.

// fabricArgs are those on which the vendor's public recipes agree.
var fabricArgs = []string{
	"--ulimit", "memlock=-1:-1", "--net=host", "--cap-add=IPC_LOCK", "--device=/dev/infiniband", "--ipc=host",
}

const gcdVariable = "IPUOF_VIPU_API_GCD_ID"

// partitionVariables are those that poprun passes on. No other is printed, since it may hold an access key.
var partitionVariables = []string{
	sdk.ControllerVariable, "IPUOF_VIPU_API_PORT", sdk.PartitionVariable, gcdVariable, "IPUOF_VIPU_API_TIMEOUT",
}

// podArgs returns the arguments that give a container the partition in which the SDK has shown its IPUs.
func (r *request) podArgs(partition string) ([]string, error) {
	config := r.host.PartitionConfig()
	mount, err := mountArgs(config, r.host.SDKVariable(sdk.ConfigVariable) != "")
	if err != nil {
		return nil, err
	}
	args := slices.Concat(fabricArgs, mount)
	for _, name := range partitionVariables {
		value := r.host.SDKVariable(name)
		if name == sdk.PartitionVariable && config == "" {
			value = cmp.Or(value, partition)
		}
		switch {
		case value == "":
		case words.IsShellWord(value):
			args = append(args, "--env="+name+"="+value)
		case value == os.Getenv(name): // The engine then takes the value from the environment.
			args = append(args, "--env="+name)
		default:
			return nil, cli.ExitUnsupported.Errorf("a shell would split or expand the value of %s; export it, "+
				"and the engine will take it from the environment", name)
		}
	}

	cli.Note(r.Context, "these arguments select a partition, and isolate nothing: the container shares the host's network, "+
		"and can reach every IPU that this host can")
	if config == "" && !r.host.PodSetup().NamesController {
		cli.Note(r.Context, "%s is not set, so add it yourself", sdk.ControllerVariable)
	}
	for _, name := range r.host.PodVariables() {
		if sdk.IsCredential(name) {
			cli.Note(r.Context, "%[1]s is left out; if the controller needs it, add --env=%[1]s", driver.Printable(name))
		}
	}
	return args, nil
}

// mountArgs mounts the file or the folder that chooses the partition, if there is one.
func mountArgs(config string, isNamedByVariable bool) ([]string, error) {
	if config == "" {
		return nil, nil
	}
	source, err := filepath.Abs(config)
	if err != nil {
		return nil, err
	}
	if !words.IsShellWord(source) || strings.Contains(source, ":") {
		return nil, cli.ExitUnsupported.Errorf("a shell or the engine would split the path %q; copy the partition's file "+
			"to a plainer one, and name that in %s", source, sdk.ConfigVariable)
	}
	if isNamedByVariable {
		return []string{"--volume=" + source + ":" + source + ":ro", "--env=" + sdk.ConfigVariable + "=" + source}, nil
	}
	return []string{"--volume=" + source + ":" + host.PartitionsFolder + ":ro"}, nil
}
