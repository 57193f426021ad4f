// Package poplarfile recognises the files of the Poplar SDK that gc-run cannot read.
package poplarfile

import (
	"path/filepath"
	"strings"

	"example.com/gctools/internal/userfile"
)

const (
	makeListing = "a listing of the codelet, made with: popc -S -O3 -g --target ipu2 FILE.cpp -o FILE.S"
	popVision   = "open its directory in PopVision Graph Analyser, or give gc-run " + makeListing
)

// explanations says what each kind of file is and what to give instead, by its extension.
var explanations = map[string]string{
	".gp": "this is a Poplar graph program, which holds codelets as machine code; give " + makeListing,
	".popef": "this is a PopEF file, a model that only the Poplar SDK can run, and that its popef_dump lists; " +
		"give gc-run inspect a .poplar_exec saved by Poplar, or give " + makeListing,
	".cbor": "this is Poplar's debug information (debug.cbor), which holds names and source locations but no code; " +
		popVision,
	".pop": "this is a Poplar profile (profile.pop), which holds memory use and cycle counts but no code; " + popVision,
}

// Refuse returns an error that says what the file is and what to give instead, or nil if it is none of these files. It
// goes by the name, because no public source says how they start.
func Refuse(path string) error {
	explanation, ok := explanations[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return nil
	}
	return userfile.Errorf(path, 0, "%s", explanation)
}
