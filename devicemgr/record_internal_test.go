package devicemgr

import (
	"testing"

	"example.com/gctools/driver"
)

func TestOnlyAToolOfRootIsNoJob(t *testing.T) {
	for holder, want := range map[driver.Holder]bool{
		{Command: "gc-inventory", UID: "0"}:     false,
		{Command: "gc-inventory", UID: "54321"}: true,
		{Command: "python3", UID: "0"}:          true,
	} {
		if isJob(holder) != want {
			t.Errorf("isJob(%+v) is not %v", holder, want)
		}
	}
}
