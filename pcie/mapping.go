package pcie

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

const (
	maxMappingSize = 1 << 20
	mappingExample = `{"ipu_card_mapping": ["0000:8c:00.0", ...]}`
)

// CardMapping returns the IPUs' physical order from the vendor's mapping file, which GCDA_CONFIG_FILE or
// GCDA_OPTIONS names. It returns nil if neither does.
func CardMapping(getenv func(string) string) ([]driver.Address, error) {
	var options struct {
		ConfigFile string `json:"configFile"`
	}
	options.ConfigFile = getenv("GCDA_CONFIG_FILE")
	if text := getenv("GCDA_OPTIONS"); options.ConfigFile == "" && text != "" {
		if err := json.Unmarshal([]byte(text), &options); err != nil {
			return nil, userfile.Errorf("GCDA_OPTIONS", 0, "not a JSON object: %w", err)
		}
	}
	if options.ConfigFile == "" {
		return nil, nil
	}
	return readMapping(options.ConfigFile)
}

func readMapping(path string) ([]driver.Address, error) {
	text, err := userfile.Read(path, maxMappingSize)
	if err != nil {
		return nil, err
	}
	var file struct {
		Addresses []string `json:"ipu_card_mapping"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		}
		return nil, userfile.Errorf(path, line, "%w; expected %s", err, mappingExample)
	}
	if file.Addresses == nil {
		return nil, checkKeys(path, text)
	}
	var order []driver.Address
	seen := map[driver.Address]bool{}
	for _, entry := range file.Addresses {
		address, ok := driver.ParseAddress(entry)
		if !ok || !strings.Contains(entry, ".") {
			return nil, userfile.Errorf(path, 0, "%q is not a PCI address such as 0000:8c:00.0", entry)
		}
		if seen[address] {
			return nil, userfile.Errorf(path, 0, "%s is listed twice", address)
		}
		seen[address] = true
		order = append(order, address)
	}
	return order, nil
}

// checkKeys refuses a file that has keys, but not the one that we read. That key is probably misspelt.
func checkKeys(path string, text []byte) error {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(text, &values) // the caller has decoded it as an object already
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !strings.EqualFold(key, "ipu_card_mapping") {
			return userfile.Errorf(path, 0, "unknown key %q; expected %s", key, mappingExample)
		}
	}
	return nil
}
