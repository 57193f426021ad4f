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

	"example.com/gctools/internal/ipuchip"
	"example.com/gctools/internal/tile"
	"example.com/gctools/tileasm"
)

// The file of a chip's tile state is one line of JSON, which is a savedChip, and then the bytes of its extents.
// So showing the workers, or one tile's memory, does not read the memory of all.
// From a load until the state is saved the file is empty, and so it stays if the run is killed.

type savedChip struct {
	Data  extent            `json:"data"` // what the program starts with, for tiles that nothing touched
	Tiles map[int]savedTile `json:"tiles"`
}

type savedTile struct {
	Workers map[int]ipuchip.Worker `json:"workers,omitempty"`
	Memory  []extent               `json:"memory,omitempty"`
}

// extent is a stretch of tile memory. All that lies in none is zero.
type extent struct {
	Address uint32 `json:"address"`
	Bytes   uint32 `json:"bytes"`
	Offset  int64  `json:"offset"` // from the end of the line of JSON
}

// save writes the state of the loaded tiles.
func (c *chip) save() error {
	var contents [][]byte
	var offset int64
	add := func(address uint32, data []byte) extent {
		contents = append(contents, data)
		offset = offset + int64(len(data))
		return extent{address, uint32(len(data)), offset - int64(len(data))}
	}
	saved := savedChip{Data: add(c.image.Program.DataAddress, c.image.Program.Data), Tiles: map[int]savedTile{}}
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
		saved.Tiles[index] = savedTile{Workers: c.busyWorkers(index), Memory: memory}
	}

	file, err := os.Create(c.path + ".new") // the attachment's lock makes one name enough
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

// leftTiles is the state that an earlier attachment saved.
type leftTiles struct {
	savedChip
	file  *os.File // nil if there is none, and all is zero
	lost  bool     // the last run did not save it
	start int64    // of the extents' bytes
}

func (l *leftTiles) close() error {
	if l == nil || l.file == nil {
		return nil
	}
	return l.file.Close()
}

func (c *chip) openLeft() error {
	if c.left != nil {
		return nil
	}
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		c.left = &leftTiles{}
		return nil
	}
	if err != nil {
		return stateError(err)
	}
	left := &leftTiles{file: file}
	decoder := json.NewDecoder(file)
	err = decoder.Decode(&left.savedChip)
	left.lost = errors.Is(err, io.EOF)
	if err != nil && !left.lost {
		return errors.Join(c.damaged(err), file.Close())
	}
	left.start = decoder.InputOffset() + 1
	c.left = left
	return nil
}

func (c *chip) damaged(err error) error {
	return fmt.Errorf("the tile state in %s is unreadable; gc-reset clears it: %w", c.path, err)
}

// forgetLeft empties the old state at once, so that it cannot pass for that of a run which is then killed.
func (c *chip) forgetLeft() error {
	err := c.left.close()
	c.left = nil
	return stateError(errors.Join(err, os.RemoveAll(c.path), os.WriteFile(c.path, nil, 0o666)))
}

func (c *chip) leftWorkers(index int, workers *[tileasm.Workers]ipuchip.Worker) error {
	if err := c.openLeft(); err != nil {
		return err
	}
	for i := range workers {
		if worker, ok := c.left.Tiles[index].Workers[i]; ok {
			workers[i] = worker
		} else if c.left.lost {
			workers[i].Status = ipuchip.WorkerUnknown
		}
	}
	return nil
}

func (c *chip) readLeft(index int, address uint32, data []byte) error {
	// Reading empty memory checks the address and zeroes the data.
	if err := errors.Join(c.openLeft(), tile.NewMemory(c.spec.Target).Read(address, data)); err != nil {
		return err
	}
	if c.left.lost {
		return errors.New("the last run was killed before it could save its tiles; stop one with Ctrl-C or --max-cycles")
	}
	extents := []extent{c.left.Data}
	if saved, touched := c.left.Tiles[index]; touched {
		extents = saved.Memory
	}
	for _, e := range extents {
		from := max(e.Address, address)
		to := min(e.end(), address+uint32(len(data)))
		if from >= to {
			continue
		}
		offset := c.left.start + e.Offset + int64(from-e.Address)
		if _, err := c.left.file.ReadAt(data[from-address:to-address], offset); err != nil {
			return c.damaged(err)
		}
	}
	return nil
}
