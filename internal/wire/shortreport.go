package wire

import (
	"encoding/binary"
	"math"
)

// A short report says exactly what a report with a pose says, and leaves out the fields that have their usual value.
// For a walker on level ground that is half of the bytes. Each of these flags says that its fields are there.
const (
	shortHasX = 1 << iota
	_         // shortHasX << 1 is for y.
	_         // shortHasX << 2 is for z.
	shortHasRotationY
	shortHasRotationXZ
	shortHasRotationW
	shortHasCorrections
	shortHasHistory
)

// noLoss is the usual history, in which every snapshot was applied.
const noLoss = math.MaxUint32

// AppendReportFor encodes rep in the shortest form that a server with these features takes.
func AppendReportFor(features Features, b []byte, rep *Report) []byte {
	onlyOwnPose := rep.Body == BodyPose && rep.Parent == 0 && len(rep.Owned) == 0
	if features.Has(FeatureShort) && onlyOwnPose && rep.Acks.Frame <= rep.Acks.Snapshot {
		return appendShortReport(b, rep)
	}
	return AppendReport(b, rep)
}

func appendShortReport(b []byte, rep *Report) []byte {
	acks, at, rotation := rep.Acks, rep.Position, rep.Rotation
	b = appendUV(appendUV(append(b, tagShortReport), rep.Epoch), acks.Snapshot)
	b = appendUV(appendUV(b, acks.Snapshot-acks.Frame), rep.Number)
	flagsAt, flags := len(b), byte(0)
	b = append(b, 0)
	if acks.History != noLoss {
		flags |= shortHasHistory
		b = binary.LittleEndian.AppendUint32(b, acks.History)
	}
	if rep.Corrections != 0 {
		flags |= shortHasCorrections
		b = appendUV(b, rep.Corrections)
	}
	for axis, value := range [3]float64{at.X, at.Y, at.Z} {
		if value != 0 {
			flags |= shortHasX << axis
			b = appendF64(b, value)
		}
	}
	if rotation.Y != 0 {
		flags |= shortHasRotationY
		b = appendF32(b, rotation.Y)
	}
	if rotation.X != 0 || rotation.Z != 0 {
		flags |= shortHasRotationXZ
		b = appendF32(appendF32(b, rotation.X), rotation.Z)
	}
	if rotation.W != 0 {
		flags |= shortHasRotationW
		b = appendF32(b, rotation.W)
	}
	b[flagsAt] = flags
	return b
}

func isShortReport(p []byte) bool { return len(p) > 0 && p[0] == tagShortReport }

func decodeShortReport(p []byte, rep *Report) error {
	r := open(p, tagShortReport)
	*rep = Report{Epoch: r.uv(), Acks: Acks{Snapshot: r.uv(), History: noLoss}, Body: BodyPose, Inputs: rep.Inputs[:0], Owned: rep.Owned[:0]}
	frameAge := r.uv()
	if frameAge > rep.Acks.Snapshot {
		r.fail(errRange)
	}
	rep.Acks.Frame = rep.Acks.Snapshot - frameAge
	rep.Number = r.uv()
	flags := r.u8()
	if flags&shortHasHistory != 0 {
		rep.Acks.History = r.u32()
	}
	if flags&shortHasCorrections != 0 {
		rep.Corrections = r.uv()
	}
	for axis, value := range [3]*float64{&rep.Position.X, &rep.Position.Y, &rep.Position.Z} {
		if flags&(shortHasX<<axis) != 0 {
			*value = r.f64()
		}
	}
	if flags&shortHasRotationY != 0 {
		rep.Rotation.Y = r.f32()
	}
	if flags&shortHasRotationXZ != 0 {
		rep.Rotation.X, rep.Rotation.Z = r.f32(), r.f32()
	}
	if flags&shortHasRotationW != 0 {
		rep.Rotation.W = r.f32()
	}
	return r.finish()
}
