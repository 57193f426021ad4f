package pcie

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/userfile"
)

const maxMappingSize = 1 << 20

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
		return nil, userfile.Errorf(path, line, `%w; expected {"ipu_card_mapping": ["0000:8c:00.0", ...]}`, err)
	}
	var order []driver.Address
	for _, entry := range file.Addresses {
		address, ok := driver.ParseAddress(entry)
		if !ok || !strings.Contains(entry, ".") {
			return nil, userfile.Errorf(path, 0, "%q is not a PCI address such as 0000:8c:00.0", entry)
		}
		if slices.Contains(order, address) {
			return nil, userfile.Errorf(path, 0, "%s is listed twice", address)
		}
		order = append(order, address)
	}
	return order, nil
}
