package linelog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
)

// checksumKey starts the last key of a sealed object. Its value is the CRC-32 of all that comes before it. Without
// it, a damaged key or digit would leave valid JSON, and go unnoticed.
const checksumKey = `,"checksum":`

// AppendSealed appends an object as one line, with its checksum.
func AppendSealed[T any](text []byte, value *T) ([]byte, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return text, err
	}
	content = bytes.TrimSuffix(content, []byte("}"))
	return fmt.Appendf(text, "%s%s%d}\n", content, checksumKey, crc32.ChecksumIEEE(content)), nil
}

// IsIntact reports whether an object has a checksum, and that is right.
func IsIntact(line []byte) bool {
	covered, sum, found := bytes.Cut(line, []byte(checksumKey))
	sum = bytes.TrimRight(sum, "}\r\n")
	return found && string(sum) == strconv.FormatUint(uint64(crc32.ChecksumIEEE(covered)), 10)
}

// IsAltered reports whether an object has a checksum, and that is wrong. Release 0.2.0 wrote none.
func IsAltered(line []byte) bool { return !IsIntact(line) && bytes.Contains(line, []byte(checksumKey)) }
