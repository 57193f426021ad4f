# Takes a word through some rounds of xorshift. The state is the word, and then the number of rounds less one.

	.text
	.globl __runCodelet_Churn
__runCodelet_Churn:
	ld32 $m0, $m13, $m15, 0
	ld32 $m1, $m13, $m15, 1
.Lround:
	shl $m2, $m0, 13
	xor $m0, $m0, $m2
	shr $m2, $m0, 17
	xor $m0, $m0, $m2
	shl $m2, $m0, 5
	xor $m0, $m0, $m2
	brnzdec $m1, .Lround
	st32 $m0, $m13, $m15, 0
	exitz $m15
