# Adds 1 to each element of a vector of floats. In C++ for popc, the vertex is:
#
#   class IncrementData : public Vertex {
#     InOut<Vector<float>> data;
#     ...
#   };
#
# The loop is not optimised on purpose, so that `gc-run inspect` has remarks to show.

	.section .text.__runCodelet_IncrementData,"ax",@progbits
	.globl __runCodelet_IncrementData
	.p2align 2
	.type __runCodelet_IncrementData,@function
__runCodelet_IncrementData:
	ld32 $m0, $m13, $m15, 0         # the pointer of data
	ld32 $m1, $m13, $m15, 1         # its count
	brz $m1, .Ldone
	or $a1, $azero, 1065353216      # 1.0
	add $m1, $m1, -1
.Lnext:
	ld32 $a0, $m0, $m15, 0
	f32add $a0, $a0, $a1
	st32step $a0, $m15, $m0+=, 1
	brnzdec $m1, .Lnext
.Ldone:
	exitz $m15
	.size __runCodelet_IncrementData, .-__runCodelet_IncrementData
