# Uses the forms that release 0.1.0 accepted, and that later releases refuse or read differently.

	.macro result register
	st32step \register, $m15, $m0+=, 1
	.endm

	.macro text x
	.ascii "\\ x "
	.endm

	.data
	.align 4
halves:	.half 15360, 1
word:	.long 77
string:	text 5
	.set infh, 9

	.text
	.globl __runCodelet_Forms
__runCodelet_Forms:
	ld32 $m0, $m13, $m15, 0

	# ldconst in a bundle, of a label, and of high bits in one instruction
	{ ldconst $m1, 5; ldconst $a0, 0x3f800000 }
	result $m1
	result $a0
	ldconst $m2, word
	ld32 $m1, $m2, $m15, 0
	result $m1
1:	ldconst $m1, 0x40000000
2:	ldconst $m1, 0x12345678
3:	setzi $m1, 2b - 1b
	result $m1
	setzi $m1, 3b - 2b
	result $m1

	# A whole number in .half is a value.
	setzi $m2, halves
	ld32 $m1, $m2, $m15, 0
	result $m1

	# Wide operands
	sub $m1, $m15, 65535
	result $m1
	sub $m1, $m15, -32768
	result $m1
	addz $m1, $m15, -3
	result $m1
	brnz $m15, 0x80000

	# Both halves write $azero, and a bundle is empty.
	{ ld32 $azero, $m13, $m15, 0; zero $azero }
	{ }

	# The name of a control register is only a number, here that of $VERTEX_BASE.
	get $m1, $FP_CTL
	cmpeq $m1, $m1, $m13
	result $m1

	# An offset that depends on an address, and another step mark
	ld32 $m1, $m2, $m15, (word & 7) / 4
	st32step $m1, $m15, $m0++, 1

	# infh is a name, and a space after a backslash ends a macro's parameter.
	setzi $m1, infh
	result $m1
	setzi $m2, string
	ld32 $m1, $m2, $m15, 0
	result $m1

	# Memory that the vertex is not given
	ldconst $m2, 0x90000
	setzi $m1, 42
	st32 $m1, $m2, $m15, 0
	ld32 $m3, $m2, $m15, 0
	result $m3
	exitz $m15
	.size __runCodelet_Forms
