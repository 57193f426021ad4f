package gcrun

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"example.com/gctools/engine"
)

// A .npy file is the magic, two bytes of version, the length of the header, the header and the elements. The header
// is a Python dictionary. The documentation of numpy.lib.format defines all this.
const (
	npyMagic = "\x93NUMPY"
	// maxNPYHeader is far more than NumPy writes, or reads by default.
	maxNPYHeader = 1 << 20
)

// npyLayout is what a header says of the elements that follow it.
type npyLayout struct {
	descr        string // their type, such as <f4
	fortranOrder bool
	shape        []int
}

// numpyCode is how a .npy header names a type, without the byte order character.
func numpyCode(t engine.Type) string { return fmt.Sprintf("%c%d", t[0], t.Size()) }

// numpyAliases maps NumPy's short and C-style type names to names such as float32.
var numpyAliases = map[string]string{
	"d": "float64", "double": "float64", "float": "float64", "q": "int64", "Q": "uint64", "?": "bool", "b1": "bool",
	"f": "float32", "single": "float32", "e": "float16", "half": "float16",
	"i": "int32", "intc": "int32", "I": "uint32", "uintc": "uint32",
	"h": "int16", "short": "int16", "H": "uint16", "ushort": "uint16",
	"b": "int8", "byte": "int8", "B": "uint8", "ubyte": "uint8",
}

var numpyKinds = map[string]string{"f": "float", "i": "int", "u": "uint", "c": "complex"}

// typeName returns the type as NumPy and we name it, such as float32.
func (l npyLayout) typeName() string {
	code := strings.TrimLeft(l.descr, "<>|=")
	if name, ok := numpyAliases[code]; ok {
		return name
	}
	letters := strings.TrimRight(code, "0123456789")
	size, err := strconv.ParseUint(code[len(letters):], 10, 8)
	if kind, ok := numpyKinds[letters]; ok && err == nil {
		return fmt.Sprintf("%s%d", kind, 8*size)
	}
	return code
}

// readNPYHeader reads all that precedes the elements, and no more.
func readNPYHeader(file io.Reader) (npyLayout, error) {
	errTruncated := damagedHeader(errors.New("the file ends inside it"))
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(file, start[:]); err != nil {
		return npyLayout{}, errTruncated
	}
	version := start[len(npyMagic):]
	if version[0] < 1 || version[0] > 3 {
		return npyLayout{}, fmt.Errorf("it has .npy format %d.%d, and gc-run reads 1.0 to 3.0; "+
			"save it again with numpy.save", version[0], version[1])
	}
	var lengthBytes [4]byte
	width := len(lengthBytes)
	if version[0] == 1 {
		width = 2
	}
	if _, err := io.ReadFull(file, lengthBytes[:width]); err != nil {
		return npyLayout{}, errTruncated
	}
	length := binary.LittleEndian.Uint32(lengthBytes[:])
	if length > maxNPYHeader {
		return npyLayout{}, damagedHeader(fmt.Errorf("it claims %d bytes, over the limit of %d", length, maxNPYHeader))
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(file, text); err != nil {
		return npyLayout{}, errTruncated
	}
	return parseNPYHeader(string(text))
}

func damagedHeader(cause error) error {
	return fmt.Errorf("its .npy header is damaged: %w; save it again with numpy.save", cause)
}

var (
	// npyEntry matches a key and its value, which is a string, a flat tuple or list, or a word.
	npyEntry = regexp.MustCompile(
		`^\s*[uUrR]?('\w+'|"\w+")\s*:\s*(?:[uUbBrR]?('[^']*'|"[^"]*")|(\([^()]*\)|\[[^()\[\]]*\]|\w+))\s*(?:,|$)`)
	npyRecords = regexp.MustCompile(`descr['"]\s*:\s*\[`)
)

// parseNPYHeader reads the dictionary as Python would: its keys in any order, with either quote and any spacing.
// The Go libraries for .npy read only what numpy.save itself writes.
func parseNPYHeader(text string) (npyLayout, error) {
	if npyRecords.MatchString(text) {
		return npyLayout{}, errors.New("it holds records with named fields; save one field, as array[\"NAME\"]")
	}
	values, err := splitDictionary(text)
	if err != nil {
		return npyLayout{}, damagedHeader(err)
	}
	if len(values) != 3 || values["descr"] == "" || values["fortran_order"] == "" || values["shape"] == "" {
		return npyLayout{}, damagedHeader(errors.New("its keys must be descr, fortran_order and shape"))
	}
	fortranOrder, err := strconv.ParseBool(values["fortran_order"])
	if err != nil {
		return npyLayout{}, damagedHeader(fmt.Errorf("fortran_order is %.40q, not True or False", values["fortran_order"]))
	}
	shape, ok := parseShape(values["shape"])
	if !ok {
		return npyLayout{}, damagedHeader(fmt.Errorf("shape is %.40q, not a tuple of lengths", values["shape"]))
	}
	return npyLayout{descr: values["descr"], fortranOrder: fortranOrder, shape: shape}, nil
}

// splitDictionary returns the text of each value by its key, both without their quotes.
func splitDictionary(text string) (map[string]string, error) {
	rest, opened := strings.CutPrefix(strings.Trim(text, " \t\r\n\x00"), "{")
	rest, closed := strings.CutSuffix(rest, "}")
	if !opened || !closed {
		return nil, errors.New("it is not a dictionary in braces")
	}
	values := map[string]string{}
	for strings.TrimSpace(rest) != "" {
		match := npyEntry.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("expected a key and its value at %.40q", strings.TrimSpace(rest))
		}
		values[strings.Trim(match[1], `'"`)] = strings.Trim(match[2], `'"`) + match[3]
		rest = rest[len(match[0]):]
	}
	return values, nil
}

func parseShape(tuple string) (shape []int, ok bool) {
	const maxDimensions = 64 // as in NumPy
	if !strings.HasPrefix(tuple, "(") && !strings.HasPrefix(tuple, "[") {
		return nil, false
	}
	items := strings.Split(strings.Trim(tuple, "()[]"), ",")
	if strings.TrimSpace(items[len(items)-1]) == "" {
		items = items[:len(items)-1]
	}
	for _, item := range items {
		// Python 2 wrote a long integer as 3L.
		length, err := strconv.Atoi(strings.TrimRight(strings.TrimSpace(item), "Ll"))
		if err != nil || length < 0 {
			return nil, false
		}
		shape = append(shape, length)
	}
	return shape, len(shape) <= maxDimensions
}

// npyHeader is what precedes the elements in a .npy file.
func npyHeader(t engine.Type, shape []int) []byte {
	lengths := strings.Trim(strings.ReplaceAll(fmt.Sprint(shape), " ", ", "), "[]")
	if len(shape) == 1 {
		lengths += ","
	}
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", numpyCode(t), lengths)
	start := append([]byte(npyMagic), 1, 0)
	unpadded := len(start) + 2 + len(text) + 1       // with the length field and the newline
	text += strings.Repeat(" ", -unpadded&63) + "\n" // the data starts at a multiple of 64
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
