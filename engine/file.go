package engine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// An executable file holds the magic bytes, a 32-bit version, the 64-bit length of the body, the body, and the SHA-256
// of all these. The body is JSON, and refers to things by name. docs/formats.md describes it.
const (
	// As in PNG, the unusual bytes reveal a transfer that treated the file as text.
	fileMagic   = "\x89GCX\r\n\x1a\n"
	fileVersion = 3
	headerBytes = len(fileMagic) + 4 + 8

	poplarMagic = "GC_EXE_"
)

type fileBody struct {
	Target string `json:"target"`
	Graph
}

// savedCodelet keeps a listing readable in the file.
type savedCodelet struct {
	Name  string `json:"name"`
	Text  string `json:"text,omitempty"`
	Bytes []byte `json:"base64,omitempty"` // instead of Text, which JSON would alter if it is not UTF-8
}

// MarshalJSON writes the codelet as an executable holds it.
func (c Codelet) MarshalJSON() ([]byte, error) {
	if !utf8.Valid(c.Text) {
		return json.Marshal(savedCodelet{Name: c.Name, Bytes: c.Text})
	}
	return json.Marshal(savedCodelet{Name: c.Name, Text: string(c.Text)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Codelet) UnmarshalJSON(data []byte) error {
	var saved savedCodelet
	err := json.Unmarshal(data, &saved)
	*c = Codelet{Name: saved.Name, Text: append(saved.Bytes, saved.Text...)}
	return err
}

// Save writes the executable. The same graph and options always give the same bytes. One that was read from a file
// keeps the format of that file, and with it its meaning.
func (e *Executable) Save(w io.Writer) error {
	graph := *e.graph
	graph.IPUs = e.ipus
	graph.Stack = int(e.code.StackBytes)
	body, err := json.Marshal(fileBody{Target: e.target.Name, Graph: graph})
	if err != nil {
		return err
	}
	if len(body) > maxExecutableBytes {
		return fmt.Errorf("the executable would be %d bytes, over the limit of %d", len(body), maxExecutableBytes)
	}
	_, err = w.Write(encodeFile(cmp.Or(graph.version, graph.oldestFormat()), body))
	return err
}

// oldestFormat returns the first version that can express the graph. Older releases then open every executable that
// they can run, and ask for an upgrade on the others. Version 1 is never chosen, because its rules differ.
func (g *Graph) oldestFormat() uint32 {
	for _, vertices := range g.ComputeSets {
		for _, vertex := range vertices {
			if vertex.Supervisor || slices.ContainsFunc(vertex.Fields, needsFormat3) {
				return 3
			}
		}
	}
	return 2
}

func needsFormat3(f Field) bool {
	hasAddressRule := f.addressRule() != addressRule{} || f.Align != 0 && f.Layout != VectorList
	return hasAddressRule || f.Grid || f.Lengths != nil || f.Dimension != 0
}

func encodeFile(version uint32, body []byte) []byte {
	file := binary.LittleEndian.AppendUint32([]byte(fileMagic), version)
	file = append(binary.LittleEndian.AppendUint64(file, uint64(len(body))), body...)
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}

// IsExecutable says whether a file is meant as a compiled program, ours or Poplar's, going by its name and its
// first bytes. OpenExecutable says what is wrong with one that cannot be run.
func IsExecutable(path string) bool {
	if slices.Contains([]string{".gcx", ".poplar_exec"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // reading from a pipe would consume its data
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(fileMagic)))) // Whoever opens the file next reports this.
	return bytes.HasPrefix(start, []byte(fileMagic[:4])) || bytes.HasPrefix(start, []byte(poplarMagic))
}

// OpenExecutable reads a file that Save wrote. Errors in the file have the type *userfile.Error.
func OpenExecutable(ctx context.Context, path string) (*Executable, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &userfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	defer file.Close()
	return ReadExecutable(ctx, file, path)
}

// ReadExecutable is OpenExecutable for a stream. Errors use name as the path. The file holds no addresses. It is
// compiled again, with all the compiler's checks, so an executable can do nothing that a graph cannot.
func ReadExecutable(ctx context.Context, r io.Reader, name string) (*Executable, error) {
	version, body, err := readBody(r, name)
	if err != nil {
		return nil, &userfile.Error{Path: name, Err: err}
	}
	var saved fileBody
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&saved); err != nil {
		return nil, userfile.Errorf(name, 0, "gc-run did not write this executable: %w", err)
	}
	target, err := tileasm.LookupTarget(saved.Target)
	if err != nil {
		return nil, &userfile.Error{Path: name, Err: err}
	}
	saved.path = name
	saved.version = version
	return Compile(ctx, &saved.Graph, Options{Target: target})
}

const damagedFileAdvice = "copy it again, or build it again with `gc-run build`"

// checkMagic checks that a file starts with a complete header of our format. If not, it says what the file is.
func checkMagic(header []byte, name string) error {
	ours := bytes.HasPrefix(header, []byte(fileMagic[:4]))
	extension := strings.ToLower(filepath.Ext(name))
	switch {
	case bytes.HasPrefix(header, []byte(poplarMagic)), !ours && extension == ".poplar_exec":
		return errors.New("this is a Poplar executable, which only the Poplar SDK can run; " +
			"`gc-run inspect` shows what it holds, and `gc-run build` makes an executable from a program file")
	case len(header) < headerBytes && (ours || strings.HasPrefix(fileMagic, string(header))):
		return fmt.Errorf("the executable is truncated to %d bytes; %s", len(header), damagedFileAdvice)
	case !ours:
		return errors.New("this is not a gc-run executable; `gc-run build` makes one from a program file")
	case !bytes.HasPrefix(header, []byte(fileMagic)):
		return fmt.Errorf("the executable has been altered, perhaps by a transfer as text; %s", damagedFileAdvice)
	}
	return nil
}

// readBody checks the header and the checksum of a file, and returns its version and body.
func readBody(r io.Reader, name string) (uint32, []byte, error) {
	header, err := io.ReadAll(io.LimitReader(r, int64(headerBytes)))
	if err != nil {
		return 0, nil, err
	}
	if err := checkMagic(header, name); err != nil {
		return 0, nil, err
	}
	version := binary.LittleEndian.Uint32(header[len(fileMagic):])
	length := binary.LittleEndian.Uint64(header[len(fileMagic)+4:])
	switch {
	case version > fileVersion:
		return 0, nil, fmt.Errorf("the executable has format version %d, which is newer than this release's %d; "+
			"upgrade gctools, or build it again with this `gc-run build`", version, fileVersion)
	case version == 0 || length > maxExecutableBytes:
		return 0, nil, fmt.Errorf("the executable has been altered: its header is invalid; %s", damagedFileAdvice)
	}
	rest, err := io.ReadAll(io.LimitReader(r, int64(length)+sha256.Size+1))
	size := int(length) + sha256.Size
	switch {
	case err != nil:
		return 0, nil, err
	case len(rest) < size:
		return 0, nil, fmt.Errorf("the executable is truncated: it has %d of its %d bytes; %s",
			headerBytes+len(rest), headerBytes+size, damagedFileAdvice)
	case !bytes.Equal(encodeFile(version, rest[:length])[headerBytes:], rest):
		return 0, nil, fmt.Errorf("the executable has been altered: its checksum does not match; %s", damagedFileAdvice)
	}
	return version, rest[:length], nil
}
