# One step of the heat equation on part of a block:
#
#   out[x][y][z] = centre + rate * (the six neighbours - 6 * centre), where centre is in[x+1][y+1][z+1]
#
# Its state is that of this class, in words. Both fields have a row for each (x, y), and y changes fastest.
#
#   Vector<Input<Vector<float>>> in;    // 0, 1: two longer than out in each dimension
#   Vector<Output<Vector<float>>> out;  // 2, 3
#   unsigned sizeX, sizeY, sizeZ;       // 4, 5, 6: of out; at least one of each
#   float rate;                         // 7

	.section .text.__runCodelet_Heat3D,"ax",@progbits
	.globl __runCodelet_Heat3D
	.p2align 3
	.type __runCodelet_Heat3D,@function
__runCodelet_Heat3D:
	ld32 $m0, $m13, $m15, 0         # a pointer and a count for each row of in; $m0 is at in[x][y]
	ld32 $m1, $m13, $m15, 2         # the same for out
	ld32 $m7, $m13, $m15, 4         # sizeX
	ld32 $a7, $m13, $m15, 7         # rate
	or $a6, $azero, 0x40c00000      # 6.0
	add $m7, $m7, -1
.Lx:
	ld32 $m10, $m13, $m15, 5        # sizeY
	add $m10, $m10, -1
.Ly:
	ld32 $m6, $m13, $m15, 5
	add $m6, $m6, 2
	shl $m6, $m6, 3                 # the bytes from one x to the next in the table of in
	ld32 $m2, $m0, $m15, 2          # in[x][y+1]
	ld32 $m8, $m0, $m6, 0           # in[x+1][y]
	ld32 $m3, $m0, $m6, 2           # in[x+1][y+1], the centre's row
	ld32 $m9, $m0, $m6, 4           # in[x+1][y+2]
	shl $m6, $m6, 1
	ld32 $m4, $m0, $m6, 2           # in[x+2][y+1]
	ld32step $m5, $m15, $m1+=, 2    # out[x][y]
	add $m2, $m2, 4
	add $m4, $m4, 4
	add $m8, $m8, 4
	add $m9, $m9, 4
	ld32 $m6, $m13, $m15, 6         # sizeZ
	add $m6, $m6, -1
	ld32step $a0, $m15, $m3+=, 1    # $a0 is before the centre in z, $a1 is the centre and $a2 is after it
	ld32step $a1, $m15, $m3+=, 1
.Lz:
	ld32step $a3, $m15, $m2+=, 1
	{
		ld32step $a4, $m15, $m4+=, 1
		f32mul $a5, $a1, $a6
	}
	{
		ld32step $a2, $m15, $m8+=, 1
		f32add $a3, $a3, $a4
	}
	{
		ld32step $a4, $m15, $m9+=, 1
		f32add $a3, $a3, $a2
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
		brnzdec $m6, .Lz
		mov $a1, $a2
	}
	add $m0, $m0, 8
	brnzdec $m10, .Ly
	add $m0, $m0, 16                # past the two rows of the halo in y
	brnzdec $m7, .Lx
	exitz $m15
	.size __runCodelet_Heat3D, .-__runCodelet_Heat3D
