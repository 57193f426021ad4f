# Takes each element of a vector one step along a path like Collatz's. No two tiles branch the same way.
__runCodelet_Step:
	ld32 $m0, $m13, 0
	ld32 $m1, $m13, 1
	zero $m3
	bri 3f
1:	shr $m2, $m2, 1
2:	stm32 $m2, $m0, $m3
	add $m3, $m3, 1
	cmpeq $m4, $m3, $m1
	brnz $m4, 5f
3:	ld32 $m2, $m0, $m15, $m3
	and $m4, $m2, 1
	brz $m4, 1b
	cmpslt $m4, $m2, 1000
	brnz $m4, 4f
	mul $m2, $m2, 3
	add $m2, $m2, 1
	and $m2, $m2, 4095
	bri 2b
4:	add $m2, $m2, 1001
	bri 2b
5:	exitz $mzero
