package sim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

// A chip's state file holds a savedChip as one line of JSON, followed by the bytes of its extents. With this
// layout, showing the workers or one tile's memory does not read the memory of every tile. The file is empty from
// Load until the state is saved, so an empty file means that the run was killed.

type savedChip struct {
	Data  extent            `json:"data"` // the program's initial data, for tiles that were not used
	Tiles map[int]savedTile `json:"tiles"`
}

type savedTile struct {
	Workers map[int]ipuchip.Worker `json:"workers,omitempty"`
	Memory  []extent               `json:"memory,omitempty"`
}

// extent is a range of tile memory. Memory outside every extent is zero.
type extent struct {
	Address uint32 `json:"address"`
	Bytes   uint32 `json:"bytes"`
	Offset  int64  `json:"offset"` // from the end of the line of JSON
}

// collectState describes the loaded tiles, and returns the bytes of their extents in order.
func (c *chip) collectState() (saved savedChip, contents [][]byte) {
	var offset int64
	add := func(address uint32, data []byte) extent {
		added := extent{Address: address, Bytes: uint32(len(data)), Offset: offset}
		contents = append(contents, data)
		offset += int64(len(data))
		return added
	}
	saved = savedChip{Data: add(c.image.Program.DataAddress, c.image.Program.Data), Tiles: map[int]savedTile{}}
	for index, t := range c.tiles {
		if t == nil {
			continue
		}
		var memory []extent
		for address, page := range t.Populated() {
			data := bytes.TrimLeft(page, "\x00")
			address += uint32(len(page) - len(data))
			if len(data) == len(page) && len(memory) > 0 && memory[len(memory)-1].end() == address {
				memory[len(memory)-1].Bytes += add(address, data).Bytes
			} else if len(data) > 0 {
				memory = append(memory, add(address, data))
			}
		}
		saved.Tiles[index] = savedTile{Workers: c.usedWorkers(index), Memory: memory}
	}
	return saved, contents
}

// save writes the state of the loaded tiles.
func (c *chip) save() error {
	saved, contents := c.collectState()
	file, err := os.Create(c.path + ".new") // a fixed name is safe, because the attachment holds a lock
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	err = json.NewEncoder(out).Encode(saved)
	for _, data := range contents {
		_, _ = out.Write(data) // Flush reports the error
	}
	if err := errors.Join(err, out.Flush(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), c.path)
}

func (e extent) end() uint32 { return e.Address + e.Bytes }

// previousTiles is the state that the previous attachment saved.
type previousTiles struct {
	savedChip
	file  *os.File // nil if there is no file, in which case all memory is zero
	lost  bool     // the last run did not save it
	start int64    // the offset in the file of the first extent
}

func (l *previousTiles) close() error {
	if l == nil || l.file == nil {
		return nil
	}
	return l.file.Close()
}

func (c *chip) openPrevious() error {
	if c.previous != nil {
		return nil
	}
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		c.previous = &previousTiles{}
		return nil
	}
	if err != nil {
		return stateError(err)
	}
	previous := &previousTiles{file: file}
	decoder := json.NewDecoder(file)
	err = decoder.Decode(&previous.savedChip)
	previous.lost = errors.Is(err, io.EOF)
	if err != nil && !previous.lost {
		return errors.Join(c.damaged(err), file.Close())
	}
	previous.start = decoder.InputOffset() + 1
	c.previous = previous
	return nil
}

func (c *chip) damaged(err error) error {
	return fmt.Errorf("the tile state in %s is unreadable; gc-reset clears it: %w", c.path, err)
}

// clearPrevious empties the state file now, so that the old state is not mistaken for that of a run that gets
// killed.
func (c *chip) clearPrevious() error {
	err := c.previous.close()
	c.previous = nil
	return stateError(errors.Join(err, os.RemoveAll(c.path), os.WriteFile(c.path, nil, 0o666)))
}

func (c *chip) previousWorkers(index int, workers *[ipuchip.Contexts]ipuchip.Worker) error {
	if err := c.openPrevious(); err != nil {
		return err
	}
	for i := range workers {
		if worker, ok := c.previous.Tiles[index].Workers[i]; ok {
			workers[i] = worker
		} else if c.previous.lost {
			workers[i].Status = ipuchip.WorkerUnknown
		}
	}
	return nil
}

func (c *chip) readPrevious(index int, address uint32, data []byte) error {
	// Reading empty memory checks the address and zeroes the data.
	if err := errors.Join(c.openPrevious(), tile.NewMemory(c.spec.Target).Read(address, data)); err != nil {
		return err
	}
	if c.previous.lost {
		return errors.New("the last run was killed before it could save its tiles; " +
			"to keep them, stop a run with Ctrl-C or --max-cycles")
	}
	extents := []extent{c.previous.Data}
	if saved, touched := c.previous.Tiles[index]; touched {
		extents = saved.Memory
	}
	for _, e := range extents {
		from := max(e.Address, address)
		to := min(e.end(), address+uint32(len(data)))
		if from >= to {
			continue
		}
		offset := c.previous.start + e.Offset + int64(from-e.Address)
		if _, err := c.previous.file.ReadAt(data[from-address:to-address], offset); err != nil {
			return c.damaged(err)
		}
	}
	return nil
}
