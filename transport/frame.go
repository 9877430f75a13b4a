package transport

import (
	"crypto/rand"
	"encoding/binary"
	"math"
)

// appendFrame appends p as one whole WebSocket frame (RFC 6455 section 5.2). Framing here, not in gorilla,
// lets a sender put bytes straight into the buffer that goes to the kernel.
func appendFrame(b []byte, opcode byte, p []byte, masked bool) []byte {
	const final, maskBit = 0x80, 0x80
	start := len(b)
	switch n := len(p); {
	case n <= 125:
		b = append(b, final|opcode, byte(n))
	case n <= math.MaxUint16:
		b = binary.BigEndian.AppendUint16(append(b, final|opcode, 126), uint16(n))
	default:
		b = binary.BigEndian.AppendUint64(append(b, final|opcode, 127), uint64(n))
	}
	if !masked {
		return append(b, p...)
	}

	b[start+1] |= maskBit
	b = append(append(b, 0, 0, 0, 0), p...)
	body := len(b) - len(p)
	key := b[body-4 : body]
	_, _ = rand.Read(key) // never fails
	for i := range p {
		b[body+i] ^= key[i%4]
	}
	return b
}
