# Written by hand in the manner of popc -S -g, with what a compiler puts around its code: an entry stub, a weak
# function in a section of its own, a stack check, a jump table, a call through a pointer, data and debug sections.
#
#   class Histogram : public Vertex {
#     Input<Vector<unsigned>> in;
#     InOut<Vector<unsigned short, ONE_PTR>> bins;   // by in[i] % 3, in steps of 1, 10 and weight()
#   };
	.text
	.allow_optimizations
	.file	"tmp-codelet.cpp"
	.section	.text.__runCodelet_Histogram,"ax",@progbits
	.globl	__runCodelet_Histogram          # -- Begin function __runCodelet_Histogram
	.p2align	2
	.type	__runCodelet_Histogram,@function
__runCodelet_Histogram:                 # @__runCodelet_Histogram
	.worker
.Lfunc_begin0:
	.cfi_startproc
	mov	$m11, $m12
	mov	$m0, $m13
	call $m10, _ZN9Histogram7computeEv
	exitnz $m0
.Lfunc_end0:
	.size	__runCodelet_Histogram, .Lfunc_end0-__runCodelet_Histogram
	.cfi_endproc
	.section	.stack_sizes,"o",@progbits,.text.__runCodelet_Histogram
	.long	.Lfunc_begin0
	.byte	0
	.section	".text._ZN9Histogram7computeEv","axG",@progbits,_ZN9Histogram7computeEv,comdat
	.weak	_ZN9Histogram7computeEv
	.p2align	2
	.type	_ZN9Histogram7computeEv,@function
_ZN9Histogram7computeEv:
	.worker
.Lfunc_begin1:
	.file	1 "/src" "histogram.cpp"
	.file	2 "/src" "include/Vector.hpp" md5 0x00112233445566778899aabbccddeeff
	.loc	1 8 0                           # histogram.cpp:8:0
	add $m11, $m11, -136
	sub $m6, $m12, $m11
	cmpult $m6, $m6, __worker_stack_max_growth_plus_one
	brz $m6, _stackoverflow
	st32 $m10, $m11, $m15, 1                # 4-byte Folded Spill
	ld32 $m7, $m0, $m15, 0
	ld32 $m8, $m0, $m15, 1
	ld32 $m9, $m0, $m15, 2
	bri .LBB1_6
.LBB1_1:                                # =>This Inner Loop Header: Depth=1
	.loc	2 120 12 prologue_end
	ld32step $m0, $m15, $m7+=, 1
	.loc	1 10 25
	setzi $m1, 3
	call $m10, __umodsi3
	st32 $m0, $m11, $m15, 2                 # 4-byte Folded Spill
	setzi $m1, .LJTI1_0
	ld32 $m1, $m1, $m15, $m0
	br $m1
.LBB1_2:
	.loc	1 0 25 is_stmt 0
	setzi $m0, 1
	bri .LBB1_5
.LBB1_3:
	setzi $m0, 10
	bri .LBB1_5
.LBB1_4:
	.loc	1 14 20
	setzi $m1, _ZTV6Weight+8
	ld32 $m1, $m1, $m15, 0
	setzi $m10, .Ltmp0
	br $m1
.Ltmp0:
.LBB1_5:
	.loc	1 16 15
	ld32 $m2, $m11, $m15, 2                 # 4-byte Folded Reload
	ldz16 $m1, $m9, $m15, $m2
	add $m1, $m1, $m0
	shl $m2, $m2, 1
	add $m0, $m9, $m2
	call $m10, __st16
.LBB1_6:
	.loc	1 9 5
	brnzdec $m8, .LBB1_1
	setzi $m0, 1
	ld32 $m10, $m11, $m15, 1                # 4-byte Folded Reload
	add $m11, $m11, 136
	br $m10
.Lfunc_end1:
	.size	_ZN9Histogram7computeEv, .Lfunc_end1-_ZN9Histogram7computeEv
	.section	.stack_sizes,"o",@progbits,.text.__runCodelet_Histogram
	.long	.Lfunc_begin1
	.ascii	"\210\001"
	.section	.rodata._ZN9Histogram7computeEv,"aG",@progbits,_ZN9Histogram7computeEv,comdat
	.p2align	2
.LJTI1_0:
	.long	.LBB1_2
	.long	.LBB1_3
	.long	.LBB1_4
	.section	.text._ZNK6Weight6weightEv,"ax",@progbits
	.type	_ZNK6Weight6weightEv,@function
_ZNK6Weight6weightEv:
	setzi $m0, _ZL6weight
	ld32 $m0, $m0, $m15, 0
	br $m10
	.section	.text.__runCodelet_Configure,"ax",@progbits
	.globl	__runCodelet_Configure
	.type	__runCodelet_Configure,@function
__runCodelet_Configure:
	.supervisor
	ld128putcs 0
	br $m10
	.type	_ZTV6Weight,@object
	.section	.rodata._ZTV6Weight,"aG",@progbits,_ZTV6Weight,comdat
	.p2align	2
_ZTV6Weight:
	.long	0
	.long	0
	.long	_ZNK6Weight6weightEv
	.section	.data._ZL6weight,"aw",@progbits
	.p2align	2
_ZL6weight:
	.long	100                             # 0x64
	.section	.debug_info,"",@progbits
	.long	.Lundefined-.Lfunc_begin0
	.sleb128	-1
	.ident	"clang version 16.0.0"
	.section	".note.GNU-stack","",@progbits
	.addrsig
