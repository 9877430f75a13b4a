//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SLICE 24

// DISTANCE leaves in sum the squared distances from (px, py, pz) of the eight slots from AX.
#define DISTANCE(xs, ys, zs, px, py, pz, sum) \
	VSUBPS      (xs)(AX*4), px, sum \
	VMULPS      sum, sum, sum       \
	VSUBPS      (ys)(AX*4), py, Y12 \
	VFMADD231PS Y12, Y12, sum       \
	VSUBPS      (zs)(AX*4), pz, Y12 \
	VFMADD231PS Y12, Y12, sum

// func sieveAVX2(c *columns, p *probe, spans []span, hits []hit) int
TEXT ·sieveAVX2(SB), NOSPLIT, $8-72
	MOVQ c+0(FP), AX
	MOVQ (columns_old+0*SLICE)(AX), R8
	MOVQ (columns_old+1*SLICE)(AX), R9
	MOVQ (columns_old+2*SLICE)(AX), R10
	MOVQ (columns_new+0*SLICE)(AX), R11
	MOVQ (columns_new+1*SLICE)(AX), R12
	MOVQ (columns_new+2*SLICE)(AX), R13

	MOVQ         p+8(FP), AX
	VBROADCASTSS (probe_old+0)(AX), Y0
	VBROADCASTSS (probe_old+4)(AX), Y1
	VBROADCASTSS (probe_old+8)(AX), Y2
	VBROADCASTSS (probe_new+0)(AX), Y3
	VBROADCASTSS (probe_new+4)(AX), Y4
	VBROADCASTSS (probe_new+8)(AX), Y5
	VBROADCASTSS probe_enterLow(AX), Y6
	VBROADCASTSS probe_enterHigh(AX), Y7
	VBROADCASTSS probe_leaveLow(AX), Y8
	VBROADCASTSS probe_leaveHigh(AX), Y9

	MOVQ spans_base+16(FP), SI
	MOVQ spans_len+24(FP), AX
	LEAQ (SI)(AX*8), AX
	MOVQ AX, end-8(SP)
	MOVQ hits_base+40(FP), DI
	XORL R14, R14             // hits written

nextSpan:
	CMPQ SI, end-8(SP)
	JAE  done
	MOVL span_from(SI), AX
	MOVL span_to(SI), BX
	ADDQ $span__size, SI
	SUBQ AX, BX            // slots left
	JEQ  nextSpan

nextLanes:
	DISTANCE(R8, R9, R10, Y0, Y1, Y2, Y10)
	DISTANCE(R11, R12, R13, Y3, Y4, Y5, Y11)

	// The squares are compared as integers, which spreads the work over more execution units.
	VPMINSD   Y10, Y11, Y12 // low
	VPMAXSD   Y10, Y11, Y13 // high
	VPCMPGTD  Y7, Y12, Y10  // low > enterHigh
	VPCMPGTD  Y13, Y6, Y11  // enterLow > high
	VPOR      Y10, Y11, Y10
	VPCMPGTD  Y9, Y12, Y12  // low > leaveHigh
	VPCMPGTD  Y13, Y8, Y13  // leaveLow > high
	VPOR      Y12, Y13, Y12
	VPAND     Y10, Y12, Y10 // clear of both radii
	VMOVMSKPS Y10, CX
	NOTL      CX

	// Drop the lanes past the span, write the hit, and keep it only if it is not empty.
	MOVL    $const_lanes, DX
	CMPQ    BX, DX
	CMOVQLT BX, DX
	BZHIL   DX, CX, CX
	MOVL    AX, hit_first(DI)(R14*8)
	MOVL    CX, hit_mask(DI)(R14*8)
	NEGL    CX
	ADCQ    $0, R14

	ADDQ $const_lanes, AX
	SUBQ $const_lanes, BX
	JGT  nextLanes
	JMP  nextSpan

done:
	VZEROUPPER
	MOVQ R14, ret+64(FP)
	RET
