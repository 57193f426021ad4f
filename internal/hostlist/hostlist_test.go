package hostlist

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	got, err := Expand("a[08-10,7],b,r[1-2]n[0-1]x")
	if want := "a08 a09 a10 a7 b r1n0x r1n1x r2n0x r2n1x"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	for _, list := range []string{"a[1", "a[]", "a[2-1]", "a[0-70000]", "a[0-999]b[0-999]"} {
		if _, err := Expand(list); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}
