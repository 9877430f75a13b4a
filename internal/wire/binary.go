// Package wire holds the codecs of docs/protocol.md. Encoders append to a slice
// and decoders alias their input, so neither allocates per pose.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// Version is the protocol version in hello and welcome.
const Version = 1

// MaxDatagram keeps a datagram in one unfragmented packet on any path that WebRTC accepts.
const MaxDatagram = 1100

// The first byte of each binary message. Zero belongs to the transport.
const (
	tagDatagram    = 1
	tagFrame       = 2
	tagCommand     = 3
	tagMove        = 4
	tagCrowd       = 5
	tagShortReport = 6
)

// maxCounter is the largest integer that JavaScript holds exactly.
const maxCounter = 1<<53 - 1

var (
	errShort    = errors.New("it ends in the middle of a field")
	errRange    = errors.New("a field is out of range")
	errTag      = errors.New("its first byte is not known")
	errTrailing = errors.New("it goes on after its last field")
)

// reader keeps its first error and yields zeros after it.
type reader struct {
	rest []byte
	err  error
}

func open(p []byte, tag byte) reader {
	r := reader{rest: p}
	if r.u8() != tag {
		r.fail(errTag)
	}
	return r
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *reader) finish() error {
	if len(r.rest) > 0 {
		r.fail(errTrailing)
	}
	return r.err
}

func (r *reader) u8() byte {
	if len(r.rest) == 0 {
		r.fail(errShort)
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

func (r *reader) upTo(limit byte) byte {
	b := r.u8()
	if b > limit {
		r.fail(errRange)
		return 0
	}
	return b
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail(errShort)
		return nil
	}
	if n == 0 {
		return nil
	}
	p := r.rest[:n:n]
	r.rest = r.rest[n:]
	return p
}

func (r *reader) u32() uint32 {
	if p := r.take(4); p != nil {
		return binary.LittleEndian.Uint32(p)
	}
	return 0
}

func (r *reader) f32() float64 { return float64(math.Float32frombits(r.u32())) }

func (r *reader) f64() float64 {
	if p := r.take(8); p != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(p))
	}
	return 0
}

func (r *reader) uv() uint64 {
	v, n := binary.Uvarint(r.rest)
	switch {
	case n == 0:
		r.fail(errShort)
		return 0
	case n < 0 || v > maxCounter:
		r.fail(errRange)
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// below reads a uv that must be less than limit.
func (r *reader) below(limit uint64) uint64 {
	v := r.uv()
	if v >= limit {
		r.fail(errRange)
		return 0
	}
	return v
}

func (r *reader) sv32() int32 {
	v := r.uv()
	if v > math.MaxUint32 {
		r.fail(errRange)
		return 0
	}
	return int32(v>>1) ^ -int32(v&1)
}

func (r *reader) bytes() []byte { return r.take(r.uv()) }

func (r *reader) str() string { return string(r.bytes()) }

func appendUV(b []byte, v uint64) []byte { return binary.AppendUvarint(b, v) }

func appendBytes[T string | []byte](b []byte, p T) []byte {
	return append(appendUV(b, uint64(len(p))), p...)
}

func appendF32(b []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(f)))
}

func appendF64(b []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
}

func appendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}
