package engine

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// movesPerThread is roughly the fewest copies that are worth a thread of their own.
const movesPerThread = 1000

// exchange makes the copies of a step. Its first run is on one thread, because that may move the tiles' memory.
func (e *Engine) exchange(ctx context.Context, s *step) error {
	if len(s.moves) < 2*movesPerThread {
		return e.move(ctx, s.moves)
	}
	if !e.divisible[s] {
		err := e.move(ctx, s.moves)
		e.divisible[s] = err == nil && !slices.ContainsFunc(s.moves, func(m move) bool { return m.ordered })
		return err
	}
	var threads errgroup.Group
	share := max(ceilDiv(len(s.moves), runtime.GOMAXPROCS(0)), movesPerThread)
	for moves := range slices.Chunk(s.moves[share:], share) {
		threads.Go(func() error { return e.move(ctx, moves) })
	}
	err := e.move(ctx, s.moves[:share])
	return cmp.Or(threads.Wait(), err)
}

func (e *Engine) move(ctx context.Context, moves exchange) error {
	for i := range moves {
		if i%movesPerThread == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		m := &moves[i]
		ipu, tile := e.splitTile(int(m.from.tile))
		data, err := e.chips[ipu].View(tile, m.from.address, m.bytes)
		if err != nil {
			return err
		}
		if err := e.write(m.to, data); err != nil {
			return err
		}
	}
	return nil
}
