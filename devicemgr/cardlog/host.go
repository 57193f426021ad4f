package cardlog

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
)

// A hostIdentity tells a host from the one whose state folder it was given, as in a disk image.
type hostIdentity struct {
	Claimed bool   `json:"claimed"` // false in a record that no host has claimed
	Name    string `json:"name,omitempty"`
	// Machine is a digest of /etc/machine-id, which is itself not to be shown.
	Machine string `json:"machine,omitempty"`
}

// identify goes by files, since those are the same for a container that is given the host's root.
func identify(root string) hostIdentity {
	name := words.ShortHostName(readLine(root, "etc/hostname"))
	identity := hostIdentity{Claimed: true, Name: driver.Printable(strings.ToLower(name))}
	if id := readLine(root, "etc/machine-id"); id != "" {
		digest := sha256.Sum256([]byte("gctools " + id))
		identity.Machine = hex.EncodeToString(digest[:8])
	}
	return identity
}

func readLine(root, name string) string {
	const maxLength = 4096
	text, _ := userfile.Read(filepath.Join("/", root, name), maxLength) // A host need not have the file.
	return strings.TrimSpace(string(text))
}

// resembles reports whether the two could be one host that was renamed, or installed anew.
func (h hostIdentity) resembles(other hostIdentity) bool {
	return h == other || h.Name != "" && h.Name == other.Name || h.Machine != "" && h.Machine == other.Machine
}

// hasNameOf reports whether both have the same name, and that is not the one that every new disk image has.
func (h hostIdentity) hasNameOf(other hostIdentity) bool {
	return h.Name == other.Name && h.Name != "" && h.Name != "localhost"
}

// inContainer reports whether the root is a container's, whose name and devices need not be the host's.
func inContainer(root string) bool {
	for _, marker := range []string{".dockerenv", "run/.containerenv"} {
		if _, err := os.Lstat(filepath.Join("/", root, marker)); err == nil {
			return true
		}
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	return root == "" && err == nil && namespace != hostproc.HostNamespace
}

// seesBus reports whether the host's PCI bus is visible. A real one has bridges at least.
func seesBus(root string) bool {
	bus, err := os.Open(filepath.Join("/", root, "sys/bus/pci/devices"))
	if err != nil {
		return false
	}
	defer bus.Close()
	names, _ := bus.Readdirnames(1) // An error leaves none.
	return len(names) > 0
}
