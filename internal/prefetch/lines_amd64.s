#include "textflag.h"

// func Lines(addresses []uintptr)
TEXT ·Lines(SB), NOSPLIT, $0-24
	MOVQ addresses_base+0(FP), SI
	MOVQ addresses_len+8(FP), CX
	JMP  test

loop:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  loop
	RET

// func elements(base, size uintptr, indexes []uint32)
TEXT ·elements(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), BX
	MOVQ size+8(FP), DX
	MOVQ indexes_base+16(FP), SI
	MOVQ indexes_len+24(FP), CX
	JMP  test

loop:
	MOVL       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (BX)(AX*1)
	ADDQ       $4, SI

test:
	DECQ CX
	JGE  loop
	RET
