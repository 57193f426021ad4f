package engine

// These are far above real use. They keep the time and memory that a wrong or hostile file can cost in bounds,
// and docs/programs.md states them.
const (
	maxGraphBytes      = 16 << 20
	maxExecutableBytes = 256 << 20
	maxNesting         = 100 // of programs
	maxNameBytes       = 200
	maxFields          = 256 // of a vertex
	maxDimensions      = 32
	maxElements        = 1 << 40
	maxIPUs            = 64
	maxParts           = 16_000_000 // pieces of tensors, vertices, their fields and rows, and copies, together
)
