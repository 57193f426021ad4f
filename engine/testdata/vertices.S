# Small vertices for the tests.

	.macro vertex name
	.section .text.__runCodelet_\name,"ax",@progbits
	.globl __runCodelet_\name
	.type __runCodelet_\name,@function
__runCodelet_\name:
	.endm

# out[i] = a[i] + b[i], for three spans of int32 in that order: a, b, out.
	vertex Add
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 2
	ld32 $m2, $m13, $m15, 4
	ld32 $m3, $m13, $m15, 5
	bri 2f
1:	ld32step $m4, $m15, $m0+=, 1
	ld32step $m5, $m15, $m1+=, 1
	add $m4, $m4, $m5
	st32step $m4, $m15, $m2+=, 1
2:	brnzdec $m3, 1b
	exitz $m15

# out[0] += the sum of in, for two spans of int32: in, out.
	vertex Sum
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 1
	ld32 $m2, $m13, $m15, 2
	ld32 $m3, $m2, $m15, 0
	bri 2f
1:	ld32step $m4, $m15, $m0+=, 1
	add $m3, $m3, $m4
2:	brnzdec $m1, 1b
	st32 $m3, $m2, $m15, 0
	exitz $m15

# Copies the words of its state that follow its first field, a span, into that span.
	vertex ShowState
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 1
	add $m2, $m13, 8
	bri 2f
1:	ld32step $m4, $m15, $m2+=, 1
	st32step $m4, $m15, $m0+=, 1
2:	brnzdec $m1, 1b
	exitz $m15

# Obeys the first element of its span: 0 succeeds, 1 faults, 2 never ends.
	vertex Obey
	ld32 $m0, $m13, $m15, 0
	ld32 $m0, $m0, $m15, 0
	cmpeq $m1, $m0, 2
1:	brnz $m1, 1b
	brnz $m0, 2f
	exitz $m15
2:	trap 1

	vertex Nothing
	exitz $m15

# out[i] = the sum of row i, for rows of int32 and a span: in, out.
	vertex SumRows
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 1
	ld32 $m2, $m13, $m15, 2
	bri 4f
1:	ld32step $m3, $m15, $m0+=, 1
	ld32step $m4, $m15, $m0+=, 1
	setzi $m5, 0
	bri 3f
2:	ld32step $m6, $m15, $m3+=, 1
	add $m5, $m5, $m6
3:	brnzdec $m4, 2b
	st32step $m5, $m15, $m2+=, 1
4:	brnzdec $m1, 1b
	exitz $m15

# out[x][y] = the first element of in[x][y] - the last element of in[x+2h][y+2h], for a grid of int32 with a halo of h.
# Its fields are the rows of in, a span of out, the size of out in x and in y, and the size of in in y.
	vertex Corners
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 2
	ld32 $m2, $m13, $m15, 4
	ld32 $m3, $m13, $m15, 5
	ld32 $m4, $m13, $m15, 6
	sub $m5, $m4, $m3
	shl $m5, $m5, 3                 # the bytes of the table that the halo adds in y
	add $m4, $m4, 1
	mul $m4, $m4, $m5               # the bytes from one corner's entry to the other's
	bri 4f
1:	ld32 $m3, $m13, $m15, 5
	bri 3f
2:	ld32 $m6, $m0, $m4, 0
	ld32 $m7, $m0, $m4, 1
	add $m7, $m7, -1
	ld32 $m7, $m6, $m15, $m7
	ld32step $m6, $m15, $m0+=, 2
	ld32 $m6, $m6, $m15, 0
	sub $m6, $m6, $m7
	st32step $m6, $m15, $m1+=, 1
3:	brnzdec $m3, 2b
	add $m0, $m0, $m5
4:	brnzdec $m2, 1b
	exitz $m15
