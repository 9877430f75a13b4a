package wire

import "encoding/binary"

// MaxInput is the largest payload of one input, in bytes.
const MaxInput = 256

// SeenScale is the fraction of a tick in which a client says what it is drawing.
const SeenScale = 256

// Body says what a report carries besides its acks.
type Body uint8

// The kinds of body.
const (
	BodyNone Body = iota
	BodyPose
	BodyInputs
)

// Acks is what a client has applied.
type Acks struct {
	Snapshot uint64 `json:"snapshot"`
	// History has bit n set if the snapshot of tick Snapshot−1−n was applied.
	History uint32 `json:"history"`
	Frame   uint64 `json:"frame"`
}

// Report is a datagram from a client.
type Report struct {
	Epoch uint64 `json:"epoch"`
	Acks  Acks   `json:"acks"`
	Body  Body   `json:"body"`
	// Number is that of the pose, or of the first input.
	Number      uint64   `json:"number,omitempty"`
	Corrections uint64   `json:"corrections,omitempty"`
	Position    Vec      `json:"position,omitzero"`
	Rotation    Rotation `json:"rotation,omitzero"`
	Inputs      []Input  `json:"inputs,omitempty"`
}

// Input is one tick of a player's controls.
type Input struct {
	Seen    uint64  `json:"seen"`
	Payload Payload `json:"payload"`
}

// AppendReport encodes rep with as many of its first inputs as fit a datagram.
func AppendReport(b []byte, rep *Report) []byte {
	limit := len(b) + MaxDatagram
	b = appendUV(appendUV(append(b, tagDatagram), rep.Epoch), rep.Acks.Snapshot)
	b = appendUV(binary.LittleEndian.AppendUint32(b, rep.Acks.History), rep.Acks.Frame)
	b = append(b, byte(rep.Body))
	switch rep.Body {
	case BodyNone:
	case BodyPose:
		b = appendUV(appendUV(b, rep.Number), rep.Corrections)
		b = appendRotation(appendVec(b, rep.Position), rep.Rotation)
	case BodyInputs:
		b = append(appendUV(b, rep.Number), 0)
		count := len(b) - 1
		for _, in := range rep.Inputs {
			longer := appendPayload(appendUV(b, in.Seen), in.Payload)
			if len(longer) > limit || b[count] == 255 {
				break
			}
			b = longer
			b[count]++
		}
	}
	return b
}

// DecodeReport reuses rep.Inputs.
func DecodeReport(p []byte, rep *Report) error {
	r := open(p, tagDatagram)
	*rep = Report{
		Epoch:  r.uv(),
		Acks:   Acks{Snapshot: r.uv(), History: r.u32(), Frame: r.uv()},
		Body:   Body(r.upTo(byte(BodyInputs))),
		Inputs: rep.Inputs[:0],
	}
	switch rep.Body {
	case BodyNone:
	case BodyPose:
		rep.Number, rep.Corrections, rep.Position, rep.Rotation = r.uv(), r.uv(), r.vec(), r.rotation()
	case BodyInputs:
		rep.Number = r.uv()
		for n := r.u8(); n > 0 && r.err == nil; n-- {
			in := Input{Seen: r.uv(), Payload: r.payload()}
			if len(in.Payload.Data) > MaxInput {
				r.fail(errRange)
			}
			rep.Inputs = append(rep.Inputs, in)
		}
	}
	return r.finish()
}
