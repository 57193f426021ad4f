package cli

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// DeviceFlag returns the -d flag. Read it with Devices.
func DeviceFlag(usage string) urfave.Flag {
	return &urfave.StringSliceFlag{
		Name: "device-id", Aliases: []string{"d"}, KeepSpace: true,
		Usage: usage + ": a `LIST` of ids, groups' ids, ranges, addresses, serials or /dev/ipuN",
	}
}

// Devices returns all -d flags as one list for devicemgr, or "" if there is none. An empty one is an error,
// so that a script's unset variable does not select every device.
func Devices(c *urfave.Context) (string, error) {
	lists := c.StringSlice("device-id")
	if slices.ContainsFunc(lists, func(list string) bool { return strings.TrimSpace(list) == "" }) {
		return "", ExitUsage.Errorf("-d is empty; give an id, an address or a list of them")
	}
	return strings.Join(lists, ","), nil
}
