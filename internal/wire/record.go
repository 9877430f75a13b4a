package wire

import "encoding/binary"

// Fields has a bit for each of a pose's x, y, z, a, b and c.
type Fields uint8

// The most bytes that a record takes in each form.
const (
	MaxShortRecord = 1 + (3*18+3*rotationBits+7)/8
	MaxFullRecord  = 2 + 3*5 + (3*rotationBits+7)/8
)

// MaxTravel is the furthest, in steps on one axis, that a short record can move an entity.
const MaxTravel = 1<<17 - 1

const (
	formShift = 6
	formFull  = 3
)

func positionBits(form byte) uint { return 10 + 4*uint(form) }

// Diff returns the fields in which two poses differ, and the largest difference on one axis.
func Diff(a, b *Pose) (fields Fields, travel int64) {
	for i := range 3 {
		if d := int64(a.Position[i]) - int64(b.Position[i]); d != 0 {
			fields |= 1 << i
			travel = max(travel, d, -d)
		}
		if a.Rotation[i] != b.Rotation[i] {
			fields |= 8 << i
		}
	}
	return fields, travel
}

// AppendShort encodes some fields of p for receivers whose pose differs from it
// in no others, and by at most travel, which must not exceed MaxTravel.
func AppendShort(b []byte, p *Pose, fields Fields, travel int64) []byte {
	form := byte(0)
	for travel >= 1<<(positionBits(form)-1) {
		form++
	}
	w := packer{out: append(b, form<<formShift|byte(fields))}
	for i := range 3 {
		if fields&(1<<i) != 0 {
			w.put(uint32(p.Position[i]), positionBits(form))
		}
	}
	return w.finish(p, fields)
}

// AppendFull encodes p for any receiver.
func AppendFull(b []byte, p *Pose) []byte {
	fields, _ := Diff(p, &Pose{})
	b = append(b, formFull<<formShift|byte(fields), p.Teleports)
	for _, v := range p.Position {
		if v != 0 {
			b = binary.AppendVarint(b, int64(v))
		}
	}
	w := packer{out: b}
	return w.finish(p, fields)
}

// packer fills bytes from the lowest bit up.
type packer struct {
	out  []byte
	held uint32
	bits uint
}

func (w *packer) put(v uint32, bits uint) {
	w.held |= v & (1<<bits - 1) << w.bits
	for w.bits += bits; w.bits >= 8; w.bits -= 8 {
		w.out = append(w.out, byte(w.held))
		w.held >>= 8
	}
}

// finish adds the rotation fields, with which every record ends.
func (w *packer) finish(p *Pose, fields Fields) []byte {
	for i := range 3 {
		if fields&(8<<i) != 0 {
			w.put(uint32(p.Rotation[i]), rotationBits)
		}
	}
	if w.bits > 0 {
		return append(w.out, byte(w.held))
	}
	return w.out
}

// Record is one decoded pose update.
type Record struct {
	head   byte
	values Pose
}

// Apply updates the pose that the receiver holds.
func (rec *Record) Apply(held *Pose) {
	form := rec.head >> formShift
	if form == formFull {
		*held = rec.values
		return
	}
	for i := range 3 {
		if rec.head&(1<<i) != 0 {
			held.Position[i] += signed(uint32(rec.values.Position[i]-held.Position[i]), positionBits(form))
		}
		if rec.head&(8<<i) != 0 {
			held.Rotation[i] = rec.values.Rotation[i]
		}
	}
}

func (r *reader) record(rec *Record) {
	*rec = Record{head: r.u8()}
	form := rec.head >> formShift
	if form == formFull {
		rec.values.Teleports = r.u8()
	}
	var held uint32
	var have uint
	unpack := func(bits uint) uint32 {
		for ; have < bits; have += 8 {
			held |= uint32(r.u8()) << have
		}
		v := held & (1<<bits - 1)
		held, have = held>>bits, have-bits
		return v
	}
	for i := range 3 {
		switch {
		case rec.head&(1<<i) == 0:
		case form == formFull:
			rec.values.Position[i] = r.sv32()
		default:
			rec.values.Position[i] = int32(unpack(positionBits(form)))
		}
	}
	for i := range 3 {
		if rec.head&(8<<i) != 0 {
			rec.values.Rotation[i] = uint16(unpack(rotationBits))
		}
	}
}
