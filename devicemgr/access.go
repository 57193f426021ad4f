package devicemgr

import "fmt"

// DescribeAccess says which IPUs this process may use, as in a container. It returns "" if nothing is kept from it.
func DescribeAccess(devices []Device) string {
	var allowed, denied []int
	for i := range devices {
		d := &devices[i]
		switch {
		case !d.Up() || d.InVM: // Its findings, or its use, explain that it has no node.
		case !d.MayUse():
			denied = append(denied, d.ID)
		case d.Accessible != nil || d.InSDK:
			allowed = append(allowed, d.ID)
		}
	}
	switch {
	case len(denied) == 0:
		return ""
	case len(allowed) == 0:
		return "This process may use no IPU. It lacks their device nodes, or may not open them."
	}
	return fmt.Sprintf("This process may use IPU %s. It lacks the device node of IPU %s, or may not open it.",
		FormatIDs(allowed), FormatIDs(denied))
}
