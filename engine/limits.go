package engine

// These limits are far above real use. They bound the time and memory that a wrong or hostile file can cost.
// docs/programs.md lists them.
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
