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

// func sieveAVX2(c *columns, probes []probe, r *route, next int, hits []hit) (resume, written int)
TEXT ·sieveAVX2(SB), NOSPLIT, $16-88
	MOVQ c+0(FP), AX
	MOVQ (columns_old+0*SLICE)(AX), R8
	MOVQ (columns_old+1*SLICE)(AX), R9
	MOVQ (columns_old+2*SLICE)(AX), R10
	MOVQ (columns_new+0*SLICE)(AX), R11
	MOVQ (columns_new+1*SLICE)(AX), R12
	MOVQ (columns_new+2*SLICE)(AX), R13
	MOVQ next+40(FP), R14
	MOVQ hits_base+48(FP), DI              // the next hit
	LEAQ (const_hitBatch*hit__size)(DI), AX
	MOVQ AX, enough-16(SP)
	DECQ R14

nextProbe:
	INCQ R14
	CMPQ R14, probes_len+16(FP)
	JGE  done
	CMPQ DI, enough-16(SP)
	JAE  done

	MOVQ r+32(FP), AX
	MOVQ route_legs(AX), BX
	MOVQ route_spans(AX), AX
	MOVL span_from(BX)(R14*8), SI
	MOVL span_to(BX)(R14*8), BX
	CMPQ SI, BX
	JEQ  nextProbe
	LEAQ (AX)(SI*8), SI           // the next span
	LEAQ (AX)(BX*8), BX
	MOVQ BX, end-8(SP)

	IMUL3Q       $probe__size, R14, AX
	ADDQ         probes_base+8(FP), AX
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

nextSpan:
	CMPQ SI, end-8(SP)
	JAE  nextProbe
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

	// Drop the lanes past the span, and write a hit if any is left.
	MOVL    $const_lanes, DX
	CMPQ    BX, DX
	CMOVQLT BX, DX
	BZHIL   DX, CX, CX
	JEQ     onward
	MOVL    R14, hit_probe(DI)
	MOVL    AX, hit_first(DI)
	MOVL    CX, hit_mask(DI)
	ADDQ    $hit__size, DI

onward:

	ADDQ $const_lanes, AX
	SUBQ $const_lanes, BX
	JGT  nextLanes
	JMP  nextSpan

done:
	VZEROUPPER
	MOVQ R14, resume+72(FP)
	MOVQ DI, AX
	SUBQ hits_base+48(FP), AX
	XORL DX, DX
	MOVL $hit__size, CX
	DIVQ CX
	MOVQ AX, written+80(FP)
	RET
