# One step of the heat equation on some rows of a plate:
#
#   out[y][x] = centre + rate * (above + below + left + right - 4 * centre), where centre is in[y+1][x+1]
#
# Its state is that of this class, in words:
#
#   Vector<Input<Vector<float>>> in;    // 0, 1: two more rows and two more columns than out
#   Vector<Output<Vector<float>>> out;  // 2, 3
#   unsigned rows, columns;             // 4, 5: of out; at least one of each
#   float rate;                         // 6

	.section .text.__runCodelet_Heat,"ax",@progbits
	.globl __runCodelet_Heat
	.p2align 3
	.type __runCodelet_Heat,@function
__runCodelet_Heat:
	ld32 $m0, $m13, $m15, 0         # a pointer and a count for each row of in
	ld32 $m1, $m13, $m15, 2         # the same for out
	ld32 $m7, $m13, $m15, 4         # rows
	ld32 $a7, $m13, $m15, 6         # rate
	or $a6, $azero, 1082130432      # 4.0
	add $m7, $m7, -1
.Lrow:
	ld32step $m2, $m15, $m0+=, 2    # the row above
	ld32 $m3, $m0, $m15, 0          # this row
	ld32 $m4, $m0, $m15, 2          # the row below
	ld32step $m5, $m15, $m1+=, 2    # out
	ld32 $m6, $m13, $m15, 5         # columns
	add $m2, $m2, 4
	add $m4, $m4, 4
	add $m6, $m6, -1
	ld32step $a0, $m15, $m3+=, 1    # $a0 is left, $a1 is centre and $a2 is right
	ld32step $a1, $m15, $m3+=, 1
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
	brnzdec $m7, .Lrow
	exitz $m15
	.size __runCodelet_Heat, .-__runCodelet_Heat
