#include "textflag.h"

// func Lines(addresses []uintptr)
TEXT ·Lines(SB), NOSPLIT, $0-24
	MOVD addresses_base+0(FP), R0
	MOVD addresses_len+8(FP), R1
	B    test

loop:
	MOVD.P 8(R0), R2
	PRFM   (R2), PLDL1KEEP
	SUB    $1, R1

test:
	CBNZ R1, loop
	RET

// func elements(base, size uintptr, indexes []uint32)
TEXT ·elements(SB), NOSPLIT, $0-40
	MOVD base+0(FP), R3
	MOVD size+8(FP), R4
	MOVD indexes_base+16(FP), R0
	MOVD indexes_len+24(FP), R1
	B    test

loop:
	MOVWU.P 4(R0), R2
	MUL     R4, R2
	ADD     R3, R2
	PRFM    (R2), PLDL1KEEP
	SUB     $1, R1

test:
	CBNZ R1, loop
	RET
