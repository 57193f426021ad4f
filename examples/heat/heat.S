# One step of the heat equation on a band of rows, with the first and last column held fixed:
#
#   next[x] = row[x] + rate * (above[x] + below[x] + row[x-1] + row[x+1] - 4 * row[x])
#
# All six workers run it, and worker w takes rows w, w + 6, and so on. A row has at least three elements.
#
# The vertex state, in words: four fields of rows (above, row, below, next), each a pointer to the rows'
# descriptors and a count, then the rate. A descriptor is a pointer and a count too.

	.section .text.__runCodelet_Diffuse,"ax",@progbits
	.globl __runCodelet_Diffuse
	.p2align 3
	.type __runCodelet_Diffuse,@function
__runCodelet_Diffuse:
	get $m0, $WSR
	and $m0, $m0, 7                 # this worker's first row
	ld32 $a7, $m13, $m15, 8         # rate
	or $a6, $azero, 1082130432      # 4.0
.Lrow:
	ld32 $m1, $m13, $m15, 7
	cmpult $m1, $m0, $m1
	brz $m1, .Ldone
	shl $m1, $m0, 3                 # the offset of this row's descriptors
	ld32 $m2, $m13, $m15, 0
	ld32 $m2, $m2, $m1, 0           # above
	ld32 $m3, $m13, $m15, 2
	ld32 $m6, $m3, $m1, 1           # columns
	ld32 $m3, $m3, $m1, 0           # row
	ld32 $m4, $m13, $m15, 4
	ld32 $m4, $m4, $m1, 0           # below
	ld32 $m5, $m13, $m15, 6
	ld32 $m5, $m5, $m1, 0           # next
	add $m2, $m2, 4
	add $m4, $m4, 4
	add $m6, $m6, -3
	ld32step $a0, $m15, $m3+=, 1    # $a0 is row[x-1], $a1 is row[x] and $a2 is row[x+1]
	ld32step $a1, $m15, $m3+=, 1
	st32step $a0, $m15, $m5+=, 1
.Lcolumn:
	ld32step $a3, $m15, $m2+=, 1
	{
		ld32step $a4, $m15, $m4+=, 1
		f32mul $a5, $a1, $a6
	}
	{
		ld32step $a2, $m15, $m3+=, 1
		f32add $a3, $a3, $a4
	}
	f32add $a3, $a3, $a0
	f32add $a3, $a3, $a2
	f32sub $a3, $a3, $a5
	f32mul $a3, $a3, $a7
	f32add $a3, $a1, $a3
	{
		st32step $a3, $m15, $m5+=, 1
		mov $a0, $a1
	}
	{
		brnzdec $m6, .Lcolumn
		mov $a1, $a2
	}
	st32 $a1, $m5, $m15, 0
	add $m0, $m0, 6
	bri .Lrow
.Ldone:
	exitz $m15
	.size __runCodelet_Diffuse, .-__runCodelet_Diffuse
