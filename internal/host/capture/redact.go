package capture

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/pcie/sdk"
)

// errorState is the one attribute that is kept though it is free text, since it is what a report is about.
const errorState = "ipu error state"

// notCaptured takes the place of text that is left out.
const notCaptured = "(not captured)"

// technicalAttributes are the SDK's attributes whose values say nothing of a site, its people or their jobs.
var technicalAttributes = []string{
	"id", "target", "pci id", "sysfs file id", "numa node", "pcie physical slot", "board ipu index",
	"board type", "board variant", "ipu architecture",
	"driver version", "firmware version", "firmware major version", "firmware minor version", "firmware patch version",
	"icu bootloader version", "gateway software version", "ipum software version", "ipuof server version",
	"average board temp", "average die temp", "total board power", "ipu power", "clock",
	"ipu utilisation", "ipu utilisation (session)",
	"link speed", "link width", "link correctable error count", "link correctable error count (session)",
	"host link correctable error count", "parity initialised", "parity error count threshold",
	"parity error threshold interval", "remote buffers supported", "graph streaming",
	"hexoatt active size (bytes)", "hexoatt total size (bytes)", "hexopt active size (bytes)", "hexopt total size (bytes)",
	"ipuof routing id", "ipuof routing type", "number of replicas", "partition sync type", "reconfigurable partition",
}

// jobAttributes may say something of the job that holds an IPU. They are kept only with the holders.
var jobAttributes = []string{"user process id", "process start time", errorState}

// IsTechnical reports whether one of the SDK's attributes is known to say nothing of people or their jobs.
func IsTechnical(name, value string) bool {
	return slices.Contains(technicalAttributes, name) || name == errorState && isNoError(value)
}

func isNoError(state string) bool {
	return state == "" || strings.EqualFold(state, "no errors") || strings.EqualFold(state, "N/A")
}

// replaced are those that get a pseudonym, and its kind. Any other attribute keeps only its name.
var replaced = map[string]string{
	"board serial number": "serial", "ipuof host": "machine", "ipuof partition id": "partition", "user name": "user",
}

// pseudonyms gives each name of a kind a number, so that what was equal stays equal.
type pseudonyms map[string][]string

func (p pseudonyms) of(kind, name string) string {
	if name == "" || name == "N/A" {
		return name
	}
	if !slices.Contains(p[kind], name) {
		p[kind] = append(p[kind], name)
	}
	return fmt.Sprintf("%s-%d", kind, 1+slices.Index(p[kind], name))
}

func (p pseudonyms) attributes(original sdk.Attributes, withoutHolders bool) sdk.Attributes {
	redacted := sdk.Attributes{}
	for _, name := range slices.Sorted(maps.Keys(original)) {
		value := original[name]
		kind := replaced[name]
		switch {
		case IsTechnical(name, value), slices.Contains(jobAttributes, name) && !withoutHolders:
			redacted[name] = value
		case kind == "machine":
			redacted[name] = p.of(kind, strings.ToLower(value)) // as it stands in an address
		case kind != "":
			redacted[name] = p.of(kind, value)
		default:
			redacted[name] = notCaptured
		}
	}
	return redacted
}

func (p pseudonyms) inventory(original inventory, withoutHolders bool) inventory {
	redacted := original
	redacted.UnreachableMachine = p.of("machine", original.UnreachableMachine)
	redacted.Inventory = slices.Clone(original.Inventory)
	for i, attributes := range original.Inventory {
		redacted.Inventory[i] = p.attributes(attributes, withoutHolders)
	}
	return redacted
}

// scrub replaces, in free text, every name that has been given a pseudonym.
func (p pseudonyms) scrub(text string) string {
	for _, kind := range slices.Sorted(maps.Keys(p)) {
		for _, name := range p[kind] {
			word := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name) + `\b`)
			text = word.ReplaceAllLiteralString(text, p.of(kind, name))
		}
	}
	return text
}

func (p pseudonyms) address(address driver.Address) driver.Address {
	if machine, place, remote := address.Fabric(); remote {
		return driver.Address(p.of("machine", machine) + ":" + place)
	}
	return address
}

func (p pseudonyms) addresses(original []driver.Address) (redacted []driver.Address) {
	for _, address := range original {
		redacted = append(redacted, p.address(address))
	}
	return redacted
}

func (p pseudonyms) usage(original driver.Usage) driver.Usage {
	// A reason quotes others only after a colon, or in naming a holder.
	reason, _, _ := strings.Cut(original.Reason, ": ")
	reason, _, _ = strings.Cut(reason, " (pid ")
	redacted := driver.Usage{Use: original.Use, Reason: reason, AttachedFrom: p.of("host", original.AttachedFrom)}
	if redacted.AttachedFrom != "" && reason != "" {
		redacted.Reason = "attached from " + redacted.AttachedFrom
	}
	for _, holder := range original.Holders {
		holder.User = p.of("user", holder.User)
		holder.PodNamespace = p.of("namespace", holder.PodNamespace)
		holder.PodName = p.of("pod", holder.PodName)
		redacted.Holders = append(redacted.Holders, holder)
	}
	return redacted
}
