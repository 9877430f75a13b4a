package wire

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"testing"
)

// relationVectors are shared with the SDK's tests.
type relationVectors struct {
	Frame struct {
		Ops []Op   `json:"ops"`
		Hex string `json:"hex"`
	} `json:"frame"`
	Snapshot struct {
		Offsets []Offset `json:"offsets"`
		Hex     string   `json:"hex"`
	} `json:"snapshot"`
	Report struct {
		Report  Report `json:"report"`
		Hex     string `json:"hex"`
		MoveHex string `json:"moveHex"`
	} `json:"report"`
	Placements []struct {
		Quaternion bool      `json:"quaternion"`
		Parent     Placement `json:"parent"`
		Offset     Placement `json:"offset"`
		World      Placement `json:"world"`
	} `json:"placements"`
}

func loadRelationVectors(t testing.TB) (v relationVectors) {
	data, err := os.ReadFile("testdata/relations.json")
	must(t, err)
	must(t, json.Unmarshal(data, &v))
	return v
}

func TestRelationVectors(t *testing.T) {
	v := loadRelationVectors(t)
	var ops []Op
	frame := DecodeFrame(unhex(t, v.Frame.Hex))
	for op := (Op{}); frame.Next(&op); {
		ops = append(ops, op)
	}
	same(t, "operations", ops, v.Frame.Ops)
	recoded, err := recodeFrame(unhex(t, v.Frame.Hex))
	must(t, err)
	same(t, "frame", hex.EncodeToString(recoded), v.Frame.Hex)

	var head Snapshot
	_, err = DecodeSnapshot(unhex(t, v.Snapshot.Hex), &head, nil)
	must(t, err)
	offsets, err := DecodeOffsets(head.Offsets)
	must(t, err)
	same(t, "offsets", offsets, v.Snapshot.Offsets)
	same(t, "snapshot", hex.EncodeToString(AppendSnapshot(nil, &head)), v.Snapshot.Hex)

	var report Report
	must(t, DecodeReport(unhex(t, v.Report.Hex), &report))
	same(t, "report", report, v.Report.Report)
	same(t, "encoded report", hex.EncodeToString(AppendReport(nil, &report)), v.Report.Hex)
	same(t, "encoded move", hex.EncodeToString(AppendMove(nil, &report)), v.Report.MoveHex)
}

func TestPlacementVectors(t *testing.T) {
	apart := func(a, b Placement) (sum float64) {
		p, q, r, s := a.Position, b.Position, a.Rotation, b.Rotation
		for _, difference := range []float64{p.X - q.X, p.Y - q.Y, p.Z - q.Z, r.X - s.X, r.Y - s.Y, r.Z - s.Z, r.W - s.W} {
			sum += math.Abs(difference)
		}
		return sum
	}
	for _, v := range loadRelationVectors(t).Placements {
		q := Quantiser{Quaternion: v.Quaternion}
		if world, offset := q.Compose(v.Parent, v.Offset), q.Relative(v.Parent, v.World); apart(world, v.World)+apart(offset, v.Offset) > 1e-9 {
			t.Errorf("%+v gives %+v and %+v", v, world, offset)
		}
	}
}

func TestReportLeavesOutTheOwnedPosesThatDoNotFit(t *testing.T) {
	rep := Report{Body: BodyInputs, Number: 1, Owned: make([]OwnedPose, MaxOwned)}
	for range 4 {
		rep.Inputs = append(rep.Inputs, Input{Payload: Payload{Data: make([]byte, 230)}})
	}
	encoded := AppendReport(nil, &rep)
	var got Report
	must(t, DecodeReport(encoded, &got))
	if len(encoded) > MaxDatagram || len(got.Inputs) != 4 || len(got.Owned) != 3 {
		t.Fatalf("%d bytes have %d inputs and %d owned poses", len(encoded), len(got.Inputs), len(got.Owned))
	}
	rep = Report{Owned: make([]OwnedPose, MaxOwned+1)}
	if DecodeReport(AppendReport(nil, &rep), &got) == nil {
		t.Fatal("a report with too many owned poses was taken")
	}
}

// FuzzRelations checks that offsets, frames, reports and moves read back as they were written.
func FuzzRelations(f *testing.F) {
	v := loadRelationVectors(f)
	for _, seed := range []string{v.Frame.Hex, v.Snapshot.Hex[14:], v.Report.Hex, v.Report.MoveHex} {
		f.Add(unhex(f, seed))
	}
	recodeOffsets := func(p []byte) (b []byte, err error) {
		offsets, err := DecodeOffsets(p)
		for i := range offsets {
			b = AppendOffset(b, &offsets[i])
		}
		return b, err
	}
	f.Fuzz(func(t *testing.T, p []byte) {
		for _, recode := range []func([]byte) ([]byte, error){recodeOffsets, recodeFrame, recodeReport, recodeMove} {
			if once, err := recode(p); err == nil {
				twice, err := recode(once)
				must(t, err)
				same(t, "recoded", twice, once)
			}
		}
	})
}
