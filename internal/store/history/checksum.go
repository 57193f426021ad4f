package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
)

// checksumKey starts the last key of every stored object. Its value is the CRC-32 of all that comes before it. Without
// it, a damaged key or digit would leave valid JSON, and go unnoticed.
const checksumKey = `,"checksum":`

// appendSealed appends an object as one line, with its checksum.
func appendSealed[T any](text []byte, value *T) ([]byte, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return text, err
	}
	content = bytes.TrimSuffix(content, []byte("}"))
	return fmt.Appendf(text, "%s%s%d}\n", content, checksumKey, crc32.ChecksumIEEE(content)), nil
}

// isAltered reports whether an object's checksum is wrong. Release 0.2.0 wrote none.
func isAltered(line []byte) bool {
	covered, sum, found := bytes.Cut(line, []byte(checksumKey))
	sum = bytes.TrimRight(sum, "}\r\n")
	return found && string(sum) != strconv.FormatUint(uint64(crc32.ChecksumIEEE(covered)), 10)
}
