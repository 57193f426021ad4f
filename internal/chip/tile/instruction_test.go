package tile_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/gctools/tileasm"
)

// Each case reads "BEFORE | CODE | AFTER", where a register is set or checked by m0=1 or a0=1.5 or a0=1.0h:2.0h.
// The data memory holds the bytes 0x80, 0x81, ... from the address D.
var instructionCases = []string{
	"m1=5 m2=-7 | add $m0, $m1, $m2; add $m3, $m1, 65535; add $m4, $m15, -4 | m0=-2 m3=65540 m4=-4",
	"m1=5 m2=7 | sub $m0, $m1, $m2; sub $m3, 100, $m1; sub $m4, $m1, 1 | m0=-2 m3=95 m4=4",
	"m1=0x10001 | mul $m0, $m1, $m1; mul $m2, $m1, -1 | m0=0x20001 m2=-65537",
	"m1=-1 m2=1 | cmpult $m0, $m2, $m1; cmpslt $m3, $m2, $m1; cmpslt $m4, $m1, 0; cmpult $m5, $m2, 1 | m0=1 m3=0 m4=1 m5=0",
	"m1=-1 | cmpeq $m0, $m1, -1; cmpeq $m2, $m1, 65535; cmpne $m3, $m1, $m15 | m0=1 m2=0 m3=1",
	"m1=-3 | min $m0, $m1, 2; max $m2, $m1, 2; max $m3, $m1, -5 | m0=-3 m2=2 m3=-3",
	"m1=0x80000010 m2=33 | shl $m0, $m1, 1; shr $m3, $m1, 4; shrs $m4, $m1, 4; shl $m5, $m1, $m2 | " +
		"m0=0x20 m3=0x08000001 m4=0xf8000001 m5=0x20",
	"m1=0xc m2=0xa | and $m0, $m1, $m2; or $m3, $m1, 0x100000; andc $m4, $m1, 10; xor $m5, $m1, $m2; xnor $m6, $m1, $m2 | " +
		"m0=8 m3=0x10000c m4=4 m5=6 m6=-7",
	"a1=-1.5 | andc $a0, $a1, 0x80000000; not $a2, $a15; or $a3, $azero, 1065353216 | a0=1.5 a2=-1 a3=1.0",
	"a0=12 a1=1 a2=10 a3=3 | and64 $a4:5, $a0:1, $a2:3; or64 $a6:7, $a0:1, $a2:3 | a4=8 a5=1 a6=14 a7=3",
	"a0=12 a1=1 a2=10 a3=3 | andc64 $a4:5, $a0:1, $a2:3; not64 $a6:7, $a0:1 | a4=4 a5=0 a6=-13 a7=-2",
	"m1=7 m2=9 | movnz $m0, $m1, $m2; movz $m3, $m1, $m2; movnz $m1, $m15, $m2 | m0=9 m3=9 m1=7",
	"a0=1 a1=2 a4=5 a5=6 m1=3 | mov $a2:3, $a0:1; mov $m0, $a1; zero $a4:5; zero $m1 | a2=1 a3=2 m0=2 a4=0 a5=0 m1=0",
	"m1=1 | setzi $m15, 5; add $m14, $m1, 5; mov $a14:15, $a0:1; ldconst $a15, -1; mov $m0, $m15; mov $a2:3, $azeros; " +
		"nop; fnop | m0=0 a2=0 a3=0",
	"m1=0x00f0 m2=-0x80000000 | clz $m0, $m1; clz $m3, $m15; popc $m4, $m1; abs $m5, $m2; cms $m6, $m1; cms $m7, $m2 | " +
		"m0=24 m3=32 m4=4 m5=0 m6=23 m7=0",
	"m1=-5 m2=0x01020380 | abs $m0, $m1; swap8 $m3, $m2; bitrev8 $m4, $m2; swap16 $m5, $m2 | " +
		"m0=5 m3=0x02018003 m4=0x8040c001 m5=0x03800102",
	"a1=0x13121110 a2=0x23222120 | sort4x16lo $a0, $a1:BU, $a2; sort4x16hi $a3, $a1:BL, $a2; swap8 $a4, $a1 | " +
		"a0=0x21201312 a3=0x23221110 a4=0x12131011",
	"m1=0x13121110 m2=0x23222120 | sort4x16lo $m0, $m1, $m2; sort4x16hi $m3, $m1, $m2; roll16 $m4, $m1, $m2 | " +
		"m0=0x21201110 m3=0x23221312 m4=0x21201312",
	"m1=0x13121110 m2=0x23222120 | shuf8x8lo $m0, $m1, $m2; shuf8x8hi $m3, $m1, $m2; sort8x8lo $m4, $m1, $m2 | " +
		"m0=0x21112010 m3=0x23132212 m4=0x22201210",
	"m1=0x13121110 m2=0x23222120 | sort8x8hi $m0, $m1, $m2; roll8r $m3, $m1, $m2; roll8l $m4, $m1, $m2 | " +
		"m0=0x23211311 m3=0x20131211 m4=0x22212013",
	"a0=1 a1=2 a2=3 a3=4 | sort4x32lo $a4:5, $a0:1, $a2:3; sort4x32hi $a6:7, $a0:1, $a2:3; roll32 $a0:1, $a0:1, $a2:3 | " +
		"a4=1 a5=3 a6=2 a7=4 a0=2 a1=3",

	"m1=D m2=-4 m3=3 | ld32 $m0, $m1, $m2, 2; ld32 $a0, $m1, $m15, $m3; ld64 $a2:3, $m1, $m15, 1 | " +
		"m0=0x87868584 a0=0x8f8e8d8c a2=0x8b8a8988 a3=0x8f8e8d8c",
	"m1=D | ldz8 $m0, $m1, 3; lds8 $m2, $m1, 1; ldz16 $m3, $m1, 1; lds16 $m4, $m1, 2; ldb16 $a0, $m1, 1 | " +
		"m0=0x83 m2=0xffffff81 m3=0x8382 m4=0xffff8584 a0=0x83828382",
	"m1=D m2=8 m3=-1 | ld64step $a0:1, $m1, $m2+=, 1; ld32step $m0, $m1, $m2+=, $m3; ldz16step $m4, $m1, $m2+=, -1 | " +
		"a0=0x8b8a8988 m0=0x93929190 m4=0x8d8c m2=10",
	"m1=D | ldz8step $m0, $m1, $m2+=, 1; lds8step $m3, $m1, $m2+=, 1; lds16step $m4, $m1, $m2+=, 1; " +
		"ldb16step $a0, $m1, $m2+=, 2 | m0=0x80 m3=0xffffff81 m4=0xffff8382 a0=0x85848584 m2=8",
	"m1=D m2=1 a0=5 a1=6 | st32 $m2, $m1, 0; st32 $a0, $m1, $m15, $m2; st64 $a0:1, $m1, 1; ld64 $a2:3, $m1, 0; " +
		"ld64 $a4:5, $m1, 1 | a2=1 a3=5 a4=5 a5=6",
	"m1=D a0=5 a1=6 | st64step $a0:1, $m1, $m2+=, 1; st32step $m2, $m1, $m2+=, 2; ld32 $m3, $m1, 1; ld32 $m4, $m1, 2 | " +
		"m2=16 m3=6 m4=8",
	"m1=D m2=2 m3=D | stm32 $m2, $m1, $m2; stm32step $m2, $m3+=, $m2; ld32 $m4, $m3, 0; ld32 $m5, $m1, 0 | m4=2 m5=2",

	"m1=D m2=1 | ld128 $a0:3, $m1, 0; ld128 $a4:7, $m1, $mzero, $m2 | a0=0x83828180 a3=0x8f8e8d8c a4=0x93929190 a5=0",
	"m1=D m2=16 | ld128step $a0:3, $m1, $m2+=, -1; ld128step $a4:7, $m1, $m2+=, $m3 | a0=0x93929190 a5=0x87868584 m2=0",
	"m1=D m2=D m3=0x10004 | ldd16a32 $a0, $m1++, $m2, $m3@; mov $m4, $m3; setzi $m3, 8; ldd16a64 $a2:3, $m1++, $m2, $m3@; " +
		"setzi $m3, 2; ldd16b16 $a1, $m1++, $m2, $m3@; sub $m1, $m1, $m2 | " +
		"a0=0x87868584 m4=0x8180 a2=0x8b8a8988 a3=0x8f8e8d8c a1=0x83828382 m3=0x8584 m1=6",
	"m1=0xffe00001 m2=2 m3=0xfff55003 | tapack $m4:5, $m1, $m2, $m3 | m4=0x00600001 m5=0x55400002",
	// The strides are 2, -1 and 3.
	"m1=D m4=0x3ffc02 | add $m2, $m1, 8; tapack $m2:3, $m1, $m2, $mzero; ld2x64pace $a0:1, $a2:3, $m2:3+=, $m4, 0b1001; " +
		"ld2x64pace $a4:5, $a6:7, $m2:3+=, $m4, 0b0011; sub $m2, $m2, $m1; sub $m3, $m3, $m1 | " +
		"a0=0x83828180 a2=0x8b8a8988 a4=0x93929190 a6=0x83828180 m2=40 m3=8",
	"m1=D a0=5 a1=6 | add $m2, $m1, 8; tapack $m2:3, $m1, $mzero, $m2; ldst64pace $a0:1, $a0:1, $m2:3+=, $mzero, 0b0001; " +
		"st64pace $a0:1, $m2:3+=, $mzero, 0; ld64 $a2:3, $m1, 1; ld64 $a4:5, $m1, 2 | a0=0x83828180 a2=5 a3=6 a5=0x87868584",
	"m1=D a0=1.0 a4=5 a5=6 | add $m2, $m1, 8; add $m3, $m1, 16; tapack $m2:3, $m1, $m2, $m3; " +
		"{ ld2xst64pace $a0:3, $a4:5, $m2:3+=, $mzero, 0; f32v2add $a4:5, $a0:1, $a0:1 }; ld64 $a6:7, $m1, 2 | " +
		"a0=0x83828180 a3=0x8f8e8d8c a4=2.0 a5=0 a6=5 a7=6",

	"m1=-1 | brz $m15, 1f; trap 0; 1: brnz $m1, 1f; trap 0; 1: brneg $m1, 1f; trap 0; 1: brpos $m15, 1f; trap 0; 1: | m1=-1",
	"m1=-1 | brz $m1, 1f; brnz $m15, 1f; brneg $m15, 1f; brpos $m1, 1f; setzi $m0, 1; 1: | m0=1",
	"m1=4 | 1: add $m0, $m0, 1; brnzdec $m1, 1b | m0=5 m1=0",
	" | { call $m10, 1f; setzi $a0, 1 }; add $m0, $m0, 1; bri 2f; 1: { br $m10; setzi $a1, 2 }; 2: | m0=1 a0=1 a1=2",
	"m1=3 | .align 8; { rpt $m1, 1; f32add $a0, $a0, $a0 }; { add $m0, $m0, 1; fnop }; { add $m2, $m2, $m0; fnop } | m0=3 m2=6",
	"a1=1.0 | .align 8; { rpt 0, 0; f32add $a0, $a0, $a1 }; { add $m0, $m0, 1; fnop }; add $m2, $m2, 1 | m0=0 m2=1 a0=1.0",
	"m1=D a0=1.0 | { ld32 $a0, $m1, 0; f32add $a1, $a0, $a0 } | a0=0x83828180 a1=2.0",
	"m1=D a0=1.0 | { st32 $a0, $m1, 0; f32add $a0, $a0, $a0 }; { mov $m2, $a0; zero $a0 }; ld32 $m0, $m1, 0 | m0=1.0 m2=2.0",
	" | 1: get $m0, $PC; setzi $m1, 1b; sub $m0, $m0, $m1; get $m1, $COUNT_L; nop; get $m2, $COUNT_L; sub $m1, $m2, $m1; " +
		"get $m2, $COUNT_U; get $m3, $VERTEX_BASE; get $m4, $WORKER_BASE; sub $m4, $m4, $m12 | m0=0 m1=12 m2=0 m3=0x90000 m4=0",
	" | exitnz $m12 | m0=0", "m1=-1 | exitneg $m1 | m0=0", " | exitpos $m15 | m0=0", " | exitz $m15 | m0=0",

	"a1=6.0 a2=1.5 | f32add $a0, $a1, $a2; f32sub $a3, $a1, $a2; f32mul $a4, $a1, $a2; f32div $a5, $a1, $a2 | " +
		"a0=7.5 a3=4.5 a4=9.0 a5=4.0",
	"a1=-6.0 a2=1.5 a7=NaN | f32min $a0, $a1, $a2; f32max $a3, $a7, $a2; f32absadd $a4, $a1, $a2; f32absmax $a5, $a1, $a2 | " +
		"a0=-6.0 a3=1.5 a4=7.5 a5=6.0",
	"a0=1.0 a1=2.0 | f32cmplt $a2, $a0, $a1; f32cmple $a3, $a0, $a0; f32cmpgt $a4, $a0, $a1; f32cmpge $a5, $a1, $a0; " +
		"f32cmpeq $a6, $a0, $a1; f32cmpne $a7, $a0, $a1 | a2=-1 a3=-1 a4=0 a5=-1 a6=0 a7=-1",
	"a0=NaN | f32cmpne $a1, $a0, $a0; f32cmpeq $a2, $a0, $a0; f32cmpge $a3, $a0, $a15 | a1=-1 a2=0 a3=0",
	"a0=-1.0 a1=1.0 a2=3.0 a3=-0.5 | f32clamp $a4, $a2, $a0:1; f32v2clamp $a6:7, $a2:3, $a0:1 | a4=1.0 a6=1.0 a7=-0.5",
	"a0=-2.5 | f32int $a1, $a0, 0; f32int $a2, $a0, 1; f32int $a3, $a0, 2; f32int $a4, $a0, 3; f32int $a5, $a0, 4 | " +
		"a1=-2.0 a2=-2.0 a3=-3.0 a4=-2.0 a5=-3.0",
	"a0=-3.5 a1=3.0e9 a7=NaN | f32toi32 $a2, $a0; f32toi32 $a3, $a1; f32toui32 $a4, $a1; f32toui32 $a5, $a0; f32toi32 $a6, $a7 | " +
		"a2=-4 a3=0x7fffffff a4=3000000000 a5=0 a6=0",
	"a0=3.9 a1=0x30000 | put $FP_CTL, $a1; f32toi32 $a2, $a0; get $a3, $FP_CTL | a2=3 a3=0x30000",
	"a0=-2 | f32fromi32 $a1, $a0; f32fromui32 $a2, $a0 | a1=-2.0 a2=4294967296.0",
	"a0=4.0 | f32sqrt $a1, $a0; f32oox $a2, $a0; f32oorx $a3, $a0; f32exp2 $a4, $a0; f32log2 $a5, $a0 | " +
		"a1=2.0 a2=0.25 a3=0.5 a4=16.0 a5=2.0",
	"a0=1.0 | f32exp $a1, $a0; f32ln $a2, $a0; f32tanh $a3, $a0; f32sigm $a4, $a0 | a1=2.7182817 a2=0 a3=0.7615942 a4=0.7310586",
	"a0=1.0e-30 a1=1 a2=1.0e30 | f32mul $a3, $a0, $a0; f32mul $a4, $a1, $a2; f32add $a5, $a1, $a1; f32mul $a6, $a2, $a2; " +
		"f32sub $a7, $a6, $a6; get $a0, $FP_STS | a3=0 a4=0 a5=0 a6=0x7f800000 a7=NaN a0=5",
	"a0=1.0 a1=2 | f32div $a2, $a0, $a15; get $a3, $FP_STS; put $FP_CLR, $a1; get $a4, $FP_STS | a2=0x7f800000 a3=2 a4=0",
	"a0=1.0 a1=2.0 a2=4.0 a3=0.5 | f32v2add $a4:5, $a0:1, $a2:3; f32v2sub $a6:7, $a1:B, $a2:3; f32v2mul $a0:1, $a0:B, $a0:1 | " +
		"a4=5.0 a5=2.5 a6=-2.0 a7=1.5 a0=1.0 a1=2.0",
	"a0=1.0 a1=2.0 a2=-4.0 a3=3.0 | f32v2min $a4:5, $a0:1, $a2:3; f32v2max $a6:7, $a0:1, $a2:3 | a4=-4.0 a5=2.0 a6=1.0 a7=3.0",
	"a0=1.0 a1=-2.0 a2=-4.0 | f32v2absadd $a4:5, $a0:1, $a2:3; f32v2absmax $a6:7, $a0:1, $a2:3 | a4=5.0 a5=2.0 a6=4.0 a7=2.0",
	"a0=2.0 a1=3.0 a7=8 | f32mac $a0, $a1; f32v2mac $a0:1, $a0:1; f32v2gina $a2:3, $a0:1, 0; f32mac $a0, $a0; " +
		"put $FP_CLR, $a7; f32v2gina $a4:5, $azeros, 0 | a2=10.0 a3=9.0 a4=0 a5=0",
	"a0=2.0 a1=3.0 | f32v2gina $azeros, $a0:1, 0; .rept 4; f32v2gina $a2:3, $azeros, 0; .endr | a2=2.0 a3=3.0",

	"a0=1.5h:-2.0h | f16tof32 $a1, $a0; f16v2tof32 $a2:3, $a0; f32tof16 $a4, $a3; f32v2tof16 $a5, $a2:3 | " +
		"a1=1.5 a2=1.5 a3=-2.0 a4=-2.0h:-2.0h a5=1.5h:-2.0h",
	"a0=1.0 a1=2.0 a2=-1.0e6 a3=6.0e-8 | f32v4tof16 $a4:5, $a0:3 | a4=1.0h:2.0h a5=0x0001fbff",
	"a0=1.0e6 a1=0x100000 | put $FP_CTL, $a1; f32tof16 $a2, $a0 | a2=0x7e007e00",
	"a0=1.0h:2.0h a1=4.0h:8.0h | f16v2add $a2, $a0, $a1; f16v2sub $a3, $a0:BU, $a1; f16v2mul $a4, $a1:BL, $a1 | " +
		"a2=5.0h:10.0h a3=-2.0h:-6.0h a4=16.0h:32.0h",
	"a0=1.0h:2.0h a1=4.0h:8.0h | f16v4add $a2:3, $a0:1, $a0:1; f16v4sub $a4:5, $a1:BU, $a0:1; f16v4mul $a6:7, $a0:BU, $a0:1 | " +
		"a2=2.0h:4.0h a3=8.0h:16.0h a4=7.0h:6.0h a5=4.0h:0.0h a6=2.0h:4.0h a7=8.0h:16.0h",
	"a0=1.0h:-8.0h a1=-4.0h:2.0h | f16v2min $a2, $a0, $a1; f16v2max $a3, $a0, $a1; f16v2absadd $a4, $a0, $a1; " +
		"f16v2absmax $a5, $a0, $a1; f16v2clamp $a6, $a0, $a1 | a2=-4.0h:-8.0h a3=1.0h:2.0h a4=5.0h:10.0h a5=4.0h:8.0h a6=1.0h:-4.0h",
	"a0=1.0h:-8.0h a1=-4.0h:2.0h | f16v4min $a2:3, $a0:1, $azeros; f16v4max $a4:5, $a0:1, $azeros; f16v4clamp $a6:7, $a0:1, $a1 | " +
		"a2=0.0h:-8.0h a3=-4.0h:0.0h a4=1.0h:0.0h a5=0.0h:2.0h a6=1.0h:-4.0h a7=-4.0h:2.0h",
	"a0=1.0h:-8.0h a1=-4.0h:2.0h | f16v4absadd $a2:3, $a0:1, $a0:1; f16v4absmax $a4:5, $a0:1, $azeros; f16v4sum $a6:7, $a0:1; " +
		"f16v2sum $a0, $a1 | a2=2.0h:16.0h a3=8.0h:4.0h a4=1.0h:8.0h a5=4.0h:2.0h a6=-7.0 a7=-2.0 a0=-2.0",
	"a0=1.0h:4.0h | f16v2exp $a1, $a0; f16v2exp2 $a2, $a0; f16v2ln $a3, $a0; f16v2log2 $a4, $a0; f16v2tanh $a5, $a0; " +
		"f16v2sigm $a6, $a0 | a1=2.718h:54.6h a2=2.0h:16.0h a3=0.0h:1.3863h a4=0.0h:2.0h a5=0.7616h:0.99933h a6=0.73106h:0.982h",

	"m1=0x13121110 | sort8 $m0, $m1 | m0=0x13111210",
	"a0=0x7f800001 a1=NaN a2=0x80000000 | f32class $a3, $a1; f32v2class $a4, $a0:1; f32class $a5, $a2 | a3=2 a4=0x0201 a5=5",
	"a0=0x7e008000 a1=0x8000fc01 | f16v2class $a2, $a0; f16v4class $a3, $a0:1 | a2=0x0205 a3=0x05010205",
	"a0=0xbc00fc00 a1=0x00008001 a2=0x3c000001 a3=0x7c00 | f16v4class $a4, $a0:1; f16v4class $a5, $a2:3 | " +
		"a4=0x07060403 a5=0x070a0908",
	"a0=1.0h:-8.0h a1=-4.0h:2.0h | f16v2maxc $a2, $a1; f16v4maxc $a3, $a0:1 | a2=2.0h:2.0h a3=1.0h:2.0h",
	"a0=1.0h:2.0h a1=3.0h:400.0h a2=5.0h:6.0h a3=7.0h:800.0h | f16v4cmac $a0:1, $a2:3; f16v2cmac $a0, $a0; " +
		"f32v2gina $a4:5, $azeros, 0 | a0=1.0h:2.0h a4=22.0 a5=320021.0",
	"a0=2.0 a1=3.0 a2=5.0 a3=7.0 | f32v2aop $a0:1, $a2:3, 0; f32v2gina $a4:5, $azeros, 0; f32v2gina $a6:7, $azeros, 0 | " +
		"a0=2.0 a4=10.0 a5=15.0 a6=14.0 a7=21.0",
	"a0=2.0 a1=3.0 a2=5.0 a3=7.0 a7=10.0 | put $TAS, $a7; f32v2axpy $a4:5, $a0:1, $a2:3; f32v2axpy $a0:1, $a2:3, $a0:1; " +
		"f32v2axpy $a2:3, $azeros, $azeros; get $a6, $TAS | a4=0 a5=0 a0=25.0 a1=37.0 a2=52.0 a3=73.0 a6=10.0",
	"a0=1.0h:2.0h a1=3.0h:4.0h a2=5.0h:6.0h a3=7.0h:8.0h a7=10.0h:-1.0h | uput $TAS, $a7; f16v4mix $a4:5, $a0:1, $a2:3; " +
		"f16v4mix $a0:1, $azeros, $azeros | a4=0 a5=0 a0=5.0h:14.0h a1=23.0h:32.0h",
	"a0=1.0 a1=-2.0 a2=3.0 a3=-4.0 | f32v4acc $a0:3; f32v4absacc $a0:3; f32v4sqacc $a0:3; f32v2gina $a4:5, $azeros, 0; " +
		"f32v2gina $a6:7, $azeros, 0 | a4=3.0 a5=4.0 a6=15.0 a7=16.0",
	"a0=1.0h:-2.0h a1=3.0h:-4.0h a2=5.0h:-6.0h a3=7.0h:-8.0h | f16v8acc $a0:3; f16v8absacc $a0:3; f16v8sqacc $a0:3; " +
		"f16v2gina $a4, $azero, 0; f16v2gina $a5, $azero, 0; f16v4gacc $a6:7 | " +
		"a4=3.0h:4.0h a5=15.0h:16.0h a6=35.0h:36.0h a7=63.0h:64.0h",
	"a0=1.0h:-2.0h a1=3.0h:-4.0h | f16v4acc $a0:1; f16v4gacc $a2:3; f16v4absacc $a0:1; f16v4gacc $a4:5 | " +
		"a2=1.0h:-2.0h a3=3.0h:-4.0h a4=2.0h:0.0h a5=6.0h:0.0h",
	"a0=2.0h:3.0h a1=5.0 | f32mac $a1, $a1; f16v2gina $azero, $a0, 1; .rept 4; f32v2gina $a2:3, $azeros, 1; .endr; " +
		"f32v2gina $a4:5, $azeros, 0 | a2=2.0 a3=3.0 a4=25.0",
	"a0=0x80000001 | put $PRNG_SEED, $a0; get $a1, $PRNG_0_1; get $a2, $PRNG_1_0; get $a3, $PRNG_1_1; get $a0, $PRNG_SEED | " +
		"a0=0 a1=0x7ffffffe a2=0x2fff a3=0xffffd000",

	"m0=-7 m1=2 | call $lr, __divsi3; mov $m7, $m0; add $m0, $m15, -7; call $lr, __modsi3 | m7=-3 m0=-1",
	"m0=-7 m1=2 | call $lr, __udivsi3; mov $m7, $m0; setzi $m1, 10; call $lr, __umodsi3 | m7=0x7ffffffc m0=4",
	"m0=-0x80000000 m1=-1 | call $lr, __divsi3 | m0=-0x80000000",
	"m0=D m7=D m1=0x1122 a0=0x3344 | add $m0, $m7, 1; call $lr, __st8; add $m0, $m7, 2; call $lr, __st16; add $m0, $m7, 6; " +
		"call $lr, __st16f; ld64 $a2:3, $m7, 0 | a2=0x11222280 a3=0x33448584",
	"m7=D m1=0x11223344 a0=0x55667788 | add $m0, $m7, 2; call $lr, __st32_align2; add $m0, $m7, 9; call $lr, __st32f_align1; " +
		"ld64 $a2:3, $m7, 0; ld64 $a4:5, $m7, 1 | a2=0x33448180 a3=0x87861122 a4=0x66778888 a5=0x8f8e8d55",
	"m7=D m1=0x107 m2=2 | add $m0, $m7, 1; call $lr, memset; add $m0, $m7, 2; mov $m1, $m7; setzi $m2, 5; call $lr, memmove; " +
		"ld64 $a0:1, $m7, 0 | a0=0x07800780 a1=0x87848307",
	"m0=D m2=4 | add $m1, $m0, 4; call $lr, memcmp | m0=-1",
	"m0=0 m1=1 m2=-3 m3=-1 | call $lr, __muldi3; mov $m7, $m1; call $lr, __divdi3; setzi $m2, 4; call $lr, __lshrdi3 | " +
		"m7=-3 m0=0x10000000 m1=0",
	"a0=1.5 | call $lr, __extendsfdf2; mov $m2, $m0; mov $m3, $m1; call $lr, __muldf3; call $lr, __subdf3; " +
		"call $lr, __truncdfsf2; call $lr, __ltdf2 | a0=0.75 m0=-1",
	"m0=-9 | call $lr, __floatsidf; call $lr, fabs; call $lr, sqrt; call $lr, __fixdfsi | m0=3",
	"a0=-5.0e9 | call $lr, __fixsfdi; mov $m7, $m1; call $lr, __floatdisf | m7=-2 a0=-5.0e9",
	"a0=2.0 a1=10.0 | call $lr, powf; mov $a6, $a0; zero $a0; call $lr, cosf | a6=1024.0 a0=1.0",
	"a0=1.5 a1=4.0 a2=-1.0 m0=-2 | call $lr, fmaf; mov $a6, $a0; call $lr, ldexpf; mov $a7, $a0; call $lr, __powisf2 | " +
		"a6=5.0 a7=1.25 a0=0.64",
	"a0=0.5 m0=D | add $m1, $m0, 4; call $lr, sincosf; ld64 $a2:3, $m0, 0 | a2=0.47942555 a3=0.87758255",
	"a0=-0.09375 m0=D | call $lr, frexpf; ld32 $m1, $m0, 0 | a0=-0.75 m1=-3",
	"a0=-2.75 m0=D | call $lr, modff; ld32 $a1, $m0, 0 | a0=-0.75 a1=-2.0",
	"a0=-Inf m0=D | call $lr, modff; ld32 $a1, $m0, 0 | a0=0x80000000 a1=-Inf",
	"m0=D | add $m0, $m0, 3; call $lr, strlen | m0=17",
	"a0=-2.5 | call $lr, lroundf; mov $m7, $m0; call $lr, lrintf | m7=-3 m0=-2",
	"a0=5.0 a1=22.0 | call $lr, tgammaf; call $lr, fdimf; mov $a6, $a0; call $lr, exp10f; mov $a7, $a0; mov $a0, $a6; " +
		"call $lr, lgammaf | a6=2.0 a7=100.0 a0=0.0",
	"a0=2.0h:3.0h a1=4.0h:5.0h a2=2.0h:2.0h a3=0.5h:1.0h | call $lr, half4_pow | a0=4.0h:9.0h a1=2.0h:5.0h",
}

func TestInstructions(t *testing.T) {
	for _, test := range instructionCases {
		parts := strings.Split(test, " | ")
		var setup string
		for field := range strings.FieldsSeq(parts[0]) {
			register, value, _ := strings.Cut(field, "=")
			setup += fmt.Sprintf("ldconst $%s, %d\n", register, bitsOf(t, value))
		}
		r := load(t, setup+parts[1]+"\nexitz $mzero")
		r.put(dataAddress, 0x83828180, 0x87868584, 0x8b8a8988, 0x8f8e8d8c, 0x93929190)
		r.run()
		registers := r.Workers()[0].Registers
		for field := range strings.FieldsSeq(parts[2]) {
			register, value, _ := strings.Cut(field, "=")
			got := registers.M[register[1]-'0']
			if register[0] == 'a' {
				got = registers.A[register[1]-'0']
			}
			if want := bitsOf(t, value); got != want {
				t.Errorf("%s\n$%s is %#x, want %#x", test, register, got, want)
			}
		}
	}
}

func bitsOf(t *testing.T, text string) uint32 {
	t.Helper()
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return uint32(n)
	}
	if low, high, ok := strings.Cut(strings.ReplaceAll(text, "h", ""), ":"); ok {
		return uint32(toHalf(math.Float32frombits(bitsOf(t, low)))) | uint32(toHalf(math.Float32frombits(bitsOf(t, high))))<<16
	}
	if named, ok := map[string]uint32{"D": dataAddress, "NaN": 0x7fc00000}[text]; ok {
		return named
	}
	f, err := strconv.ParseFloat(text, 32)
	if err != nil {
		t.Fatal(err)
	}
	return math.Float32bits(float32(f))
}

// The vector comparisons are too regular to list: the lanes are less, equal, greater and unordered.
func TestVectorComparisons(t *testing.T) {
	for name, want := range map[string]string{
		"cmplt": "1000", "cmple": "1100", "cmpeq": "0100", "cmpne": "1011", "cmpge": "0110", "cmpgt": "0010",
	} {
		r := load(t, strings.ReplaceAll(`
			ld64 $a0:1, $m13, 0; ld64 $a2:3, $m13, 1; ldconst $a4, 2.0
			f32v2OP $a0:1, $a4:B, $a0:1; f32v2OP $a2:3, $a4:B, $a2:3
			ld64 $a4:5, $m13, 2; setzi $a6, 2.0h
			f16v2OP $a7, $a6:BL, $a5; f16v4OP $a4:5, $a6:BL, $a4:5
			exitz $mzero`, "OP", name))
		r.put(stateAddress, bitsOf(t, "3.0"), bitsOf(t, "2.0"), bitsOf(t, "1.0"), bitsOf(t, "NaN"),
			bitsOf(t, "3.0h:2.0h"), bitsOf(t, "1.0h:NaN"))
		r.run()
		var expected [8]uint32
		for lane, truth := range want {
			expected[lane] = -uint32(truth - '0')
			expected[4+lane/2] |= expected[lane] & 0xffff << (lane % 2 * 16)
		}
		expected[6] = 0x4000
		expected[7] = expected[5]
		if got := r.Workers()[0].A; got != expected {
			t.Errorf("%s gives %x, want %x", name, got, expected)
		}
	}
}

func TestEveryInstructionHasACase(t *testing.T) {
	untested := make(map[string]bool)
	for op := range tileasm.Ops() {
		untested[op.Name] = !op.IsSupervisorOnly() // see supervisor_test.go
	}
	maps.DeleteFunc(untested, func(name string, needsCase bool) bool {
		return !needsCase || strings.Contains(name, "v2cmp") || strings.Contains(name, "v4cmp") || name == "ldconst" ||
			slices.ContainsFunc(instructionCases, func(test string) bool {
				return slices.Contains(strings.Fields(strings.ReplaceAll(test, ";", " ")), name)
			})
	})
	if len(untested) > 0 {
		t.Errorf("no case for %v", slices.Sorted(maps.Keys(untested)))
	}
}

func TestEveryRoutineReturnsOrFaults(t *testing.T) {
	for routine := range tileasm.Routines() {
		r := load(t, "add $sp, $m12, -8; st32 $m13, $sp, 0; mov $m0, $m13; mov $m1, $m13; setzi $m2, 8; call $lr, "+
			routine.Name+"; exitz $mzero")
		if routine.Issues == 1 { // those that only report a failure
			if fault := r.fault(); fault.At.Op.Name != "call" {
				t.Errorf("%s: %v", routine.Name, fault)
			}
		} else if issues := r.run(); issues < routine.Issues+5 {
			t.Errorf("%s took %d issues, fewer than its %d", routine.Name, issues, routine.Issues)
		}
	}
}
