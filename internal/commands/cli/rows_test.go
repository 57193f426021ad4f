package cli

import (
	"strings"
	"testing"
	"time"

	urfave "github.com/urfave/cli/v2"
)

func TestRows(t *testing.T) {
	east := time.Date(2027, 1, 2, 9, 0, 0, 0, time.FixedZone("", 9*3600))
	for flags, want := range map[string]string{
		"-c":              "a,b\n-1.5,N/A\n'=1+1,\"x,\"\"y\"\"\"\n2027-01-02T00:00:00Z,1 2\n",
		"-c --no-headers": "-1.5,N/A\n'=1+1,\"x,\"\"y\"\"\"\n2027-01-02T00:00:00Z,1 2\n",
		"-j": `[
  {"a": -1.5, "b": null},
  {"a": "=1+1", "b": "x,\"y\""},
  {"a": "2027-01-02T00:00:00Z", "b": [1,2]}
]
`,
		"-j --csv-output": "",
	} {
		var out strings.Builder
		app := &urfave.App{
			Writer: &out, Flags: []urfave.Flag{JSONFlag(), CSVFlag(), NoHeadersFlag()},
			Action: func(c *urfave.Context) error {
				rows := NewRows(c, "a", "b")
				rows.Add(new(-1.5), OrMissing(""))
				rows.Add("=1+1", `x,"y"`)
				rows.Add(east, []int{1, 2})
				return rows.Close()
			},
		}
		err := run(t.Context(), app, strings.Fields(flags))
		if out.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s: %v\n%s", flags, err, &out)
		}
	}
}
