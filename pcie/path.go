package pcie

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/gctools/driver"
)

// A function is one PCI function on the path from an IPU to its root port.
type function struct {
	address      driver.Address
	dir          string
	speed, width attribute
	errors       [len(errorFiles)]attribute
}

// The indices of function.errors.
const (
	correctableErrors = iota
	nonFatalErrors
	fatalErrors
)

var errorFiles = [...]string{"aer_dev_correctable", "aer_dev_nonfatal", "aer_dev_fatal"}

func newFunction(address driver.Address, dir string) *function {
	f := &function{
		address: address,
		dir:     dir,
		speed:   attribute{dir: dir, name: "current_link_speed"},
		width:   attribute{dir: dir, name: "current_link_width"},
	}
	for i, name := range errorFiles {
		f.errors[i] = attribute{dir: dir, name: name}
	}
	return f
}

func (f *function) close() {
	f.speed.close()
	f.width.close()
	for i := range f.errors {
		f.errors[i].close()
	}
}

// pathToRoot returns the IPU, and then each bridge above it. The last is the root port, if sysfs shows any bridge.
func pathToRoot(dir string) []*function {
	path := []*function{newFunction(driver.Address(filepath.Base(dir)), dir)}
	target, err := os.Readlink(dir)
	if err != nil {
		return path
	}
	for _, name := range slices.Backward(strings.Split(filepath.Dir(target), "/")) {
		address, ok := driver.ParseAddress(name)
		if !ok || address.Remote() { // a root bus, such as pci0000:17
			break
		}
		dir += "/.."
		path = append(path, newFunction(address, dir))
	}
	return path
}

// A link joins a port to the device or switch below it.
type link struct {
	below, port *function // port is nil for an IPU that sysfs shows with no bridge above it
	best        driver.Link
}

// linksOf pairs the functions of a path, starting with the IPU's own link. A switch is two bridges in a row, and
// there is no link between those two.
func linksOf(path []*function) []link {
	if len(path) == 1 {
		return []link{{below: path[0], best: bestLink(path[0], path[0])}}
	}
	var links []link
	for i := 0; i+1 < len(path); i += 2 {
		links = append(links, link{below: path[i], port: path[i+1], best: bestLink(path[i], path[i+1])})
	}
	return links
}

// bestLink is what both ends can do. It is unknown if the limit of either end is.
func bestLink(below, port *function) driver.Link {
	return driver.Link{
		BestLinkWidth: lesser(parseWidth(below.fact("max_link_width")), parseWidth(port.fact("max_link_width"))),
		BestLinkSpeed: lesser(parseSpeed(below.fact("max_link_speed")), parseSpeed(port.fact("max_link_speed"))),
	}
}

func (f *function) fact(name string) string { return readTextAt(f.dir + "/" + name) }

func lesser[T int | float64](a, b *T) *T {
	if a == nil || b == nil {
		return nil
	}
	return new(min(*a, *b))
}

// readAt returns the link as one of its ends shows it.
func (l link) readAt(end *function) driver.Link {
	current := l.best
	current.LinkSpeed = parseSpeed(textOf(&end.speed))
	current.LinkWidth = parseWidth(textOf(&end.width))
	return current
}

// degradedLinks returns those of the links that are below their best. Both ends are asked, since one may not answer.
func degradedLinks(links []link) []driver.PortLink {
	var degraded []driver.PortLink
	for _, l := range links {
		current := l.readAt(l.port)
		if !current.Degraded() {
			current = l.readAt(l.below)
		}
		if current.Degraded() {
			degraded = append(degraded, driver.PortLink{Port: l.port.address, Switch: l.below.address, Link: current})
		}
	}
	return degraded
}
