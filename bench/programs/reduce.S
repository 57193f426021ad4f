# Sum stores the sum of a vector of floats, and Squares the sum of their squares. The fields are the vector, of at least
# one element, and a pointer to the result.

.macro reduction name, term
__runCodelet_\name:
	ld32 $m0, $m13, 0
	ld32 $m1, $m13, 1
	zero $a0
	add $m1, $m1, -1
1:	ld32step $a1, $m15, $m0+=, 1
	\term
	{ brnzdec $m1, 1b; f32add $a0, $a0, $a1 }
	ld32 $m0, $m13, 2
	st32 $a0, $m0, 0
	exitz $mzero
.endm

reduction Sum, fnop
reduction Squares, "f32mul $a1, $a1, $a1"
