package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/internal/hostlist"
	"example.com/gctools/internal/userfile"
)

const (
	maxConfSize     = 16 << 20
	maxIncludeDepth = 16
)

// A GresDevice is one device in gres.conf.
type GresDevice struct {
	Type  string
	Files []string
	Links string
}

// FindGresConf returns the path of the gres.conf that slurmd reads. That is beside slurmConf, which slurmd gives its
// scripts in SLURM_CONF. Without it, the usual folders below root are tried.
func FindGresConf(slurmConf, root string) (string, error) {
	if slurmConf != "" {
		return filepath.Join(filepath.Dir(slurmConf), "gres.conf"), nil
	}
	folders := []string{"/etc/slurm", "/etc/slurm-llnl", "/usr/local/etc", "/run/slurm/conf"}
	for _, folder := range folders {
		path := filepath.Join(root, folder, "gres.conf")
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no gres.conf in %s; name it with GRES_CONF", strings.Join(folders, ", "))
}

// ReadGresConf returns a node's devices of one resource, in the order of the file.
func ReadGresConf(path, node, resource string) ([]GresDevice, error) {
	reader := gresReader{folder: filepath.Dir(path), node: node, resource: resource}
	err := reader.readFile(path, 0)
	return reader.devices, err
}

type gresReader struct {
	folder         string // where a relative Include starts
	node, resource string
	devices        []GresDevice
}

var (
	confComment = regexp.MustCompile(`(^|[^\\])#.*`)
	confInclude = regexp.MustCompile(`(?i)^\s*include\s+(\S+)`)
	confSetting = regexp.MustCompile(`(\w+)\s*=\s*(?:"([^"]*)"|(\S+))`)
)

func (r *gresReader) readFile(path string, depth int) error {
	if depth > maxIncludeDepth {
		return userfile.Errorf(path, 0, "Include goes more than %d files deep; does a file include itself?", maxIncludeDepth)
	}
	text, err := userfile.Read(path, maxConfSize)
	if err != nil {
		return err
	}
	pending := ""
	for i, line := range strings.Split(string(text)+"\n", "\n") {
		if strings.Contains(line, "#") {
			line = confComment.ReplaceAllString(line, "$1")
		}
		line, continues := strings.CutSuffix(strings.TrimRight(line, " \t\r"), `\`)
		pending += line
		if continues {
			continue
		}
		err := r.readLine(pending, depth)
		if _, located := errors.AsType[*userfile.Error](err); located {
			return err
		}
		if err != nil {
			return userfile.Errorf(path, i+1, "%w", err)
		}
		pending = ""
	}
	return nil
}

func (r *gresReader) readLine(line string, depth int) error {
	if match := confInclude.FindStringSubmatch(line); match != nil {
		return r.include(match[1], depth)
	}
	settings := map[string]string{}
	for _, match := range confSetting.FindAllStringSubmatch(line, -1) {
		settings[strings.ToLower(match[1])] = match[2] + match[3]
	}
	if !strings.EqualFold(settings["name"], r.resource) {
		return nil
	}
	if list, limited := settings["nodename"]; limited {
		nodes, err := hostlist.Expand(list)
		if err != nil || !slices.Contains(nodes, r.node) {
			return err
		}
	}
	files, err := hostlist.Expand(cmp.Or(settings["multiplefiles"], settings["file"], settings["files"]))
	if err != nil || len(files) == 0 {
		return err
	}
	links := cmp.Or(settings["links"], settings["link"])
	if settings["multiplefiles"] != "" {
		r.devices = append(r.devices, GresDevice{Type: settings["type"], Files: files, Links: links})
		return nil
	}
	for _, file := range files {
		r.devices = append(r.devices, GresDevice{Type: settings["type"], Files: []string{file}, Links: links})
	}
	return nil
}

func (r *gresReader) include(path string, depth int) error {
	if strings.Contains(path, "*") { // Slurm has no patterns here, and skips the line.
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.folder, path)
	}
	return r.readFile(path, depth+1)
}

// GPUResource is the one name that Slurm before 23.02 confines. Its plugin numbers the devices in its own way.
const GPUResource = "gpu"

// sortAsGPUs orders the devices as that plugin does: by their own place in Links, and then by the number of their file.
func sortAsGPUs(devices []GresDevice) {
	place := func(d GresDevice) int {
		if i := slices.Index(strings.Split(d.Links, ","), "-1"); i >= 0 {
			return i
		}
		return len(devices)
	}
	slices.SortStableFunc(devices, func(a, b GresDevice) int {
		return cmp.Or(place(a)-place(b), len(a.Files[0])-len(b.Files[0]), strings.Compare(a.Files[0], b.Files[0]))
	})
}

// hasSeveralTypes reports whether the devices' indices depend on slurm.conf too.
func hasSeveralTypes(devices []GresDevice) bool {
	return slices.ContainsFunc(devices, func(d GresDevice) bool { return !strings.EqualFold(d.Type, devices[0].Type) })
}

// inIndexOrder orders the devices as slurmd numbers them: for each type in the node's Gres, as many of that type as
// it says. If the node's Gres names no types, the order is that of gres.conf.
func inIndexOrder(devices []GresDevice, nodeGres []resourceCount) []GresDevice {
	var ordered []GresDevice
	for _, item := range nodeGres {
		count, _ := strconv.Atoi(cmp.Or(item.count, "1")) // It is all digits.
		for _, device := range devices {
			if count > 0 && item.deviceType != "" && strings.EqualFold(device.Type, item.deviceType) {
				ordered = append(ordered, device)
				count--
			}
		}
	}
	if ordered == nil {
		return devices
	}
	return ordered
}
