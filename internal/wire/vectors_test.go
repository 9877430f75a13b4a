package wire

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"testing"
)

// vectors is testdata/vectors.json. Messages are hex; payloads and props inside them are base64.
type vectors struct {
	Rotations    []rotationVector `json:"rotations"`
	Snapshots    []snapshotVector `json:"snapshots"`
	Frames       []frameVector    `json:"frames"`
	Reports      []reportVector   `json:"reports"`
	ShortReports []reportVector   `json:"shortReports"`
	Moves        []reportVector   `json:"moves"`
	Commands     []commandVector  `json:"commands"`
}

type rotationVector struct {
	Quaternion bool      `json:"quaternion"`
	Packed     [3]uint16 `json:"packed"`
	Rotation   Rotation  `json:"rotation"`
}

type updateVector struct {
	Slot   uint32 `json:"slot"`
	Before Pose   `json:"before"`
	After  Pose   `json:"after"`
	Full   bool   `json:"full"`
}

type snapshotVector struct {
	Name    string         `json:"name"`
	Hex     string         `json:"hex"`
	Head    Snapshot       `json:"head"`
	Updates []updateVector `json:"updates"`
}

type frameVector struct {
	Name  string `json:"name"`
	Hex   string `json:"hex"`
	Epoch uint64 `json:"epoch"`
	Tick  uint64 `json:"tick"`
	Ops   []Op   `json:"ops"`
}

type reportVector struct {
	Name   string `json:"name"`
	Hex    string `json:"hex"`
	Report Report `json:"report"`
}

type commandVector struct {
	Name    string  `json:"name"`
	Hex     string  `json:"hex"`
	Command Command `json:"command"`
}

func loadVectors(t testing.TB) vectors {
	t.Helper()
	data, err := os.ReadFile("testdata/vectors.json")
	must(t, err)
	var v vectors
	must(t, json.Unmarshal(data, &v))
	return v
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	p, err := hex.DecodeString(s)
	must(t, err)
	return p
}

// same compares as JSON, where an empty slice and a nil one are alike.
func same(t *testing.T, name string, got, want any) {
	t.Helper()
	if g, w := string(mustMarshal(got)), string(mustMarshal(want)); g != w {
		t.Errorf("%s:\n got %s\nwant %s", name, g, w)
	}
}

func (v snapshotVector) encode() []byte {
	b := AppendSnapshot(nil, &v.Head)
	last, mask := -1, 0
	for _, u := range v.Updates {
		if group := int(u.Slot / 8); group != last {
			b = AppendGroup(b, group-last-1, 0)
			last, mask = group, len(b)-1
		}
		b[mask] |= 1 << (u.Slot % 8)
		if fields, travel := Diff(&u.Before, &u.After); u.Full {
			b = AppendFull(b, &u.After)
		} else {
			b = AppendShort(b, &u.After, fields, travel)
		}
	}
	return b
}

func (v frameVector) encode() []byte {
	b := AppendFrame(nil, v.Epoch, v.Tick)
	for _, op := range v.Ops {
		b = AppendOp(b, &op)
	}
	return b
}

func TestSnapshotVectors(t *testing.T) {
	for _, v := range loadVectors(t).Snapshots {
		same(t, v.Name, hex.EncodeToString(v.encode()), v.Hex)
		var head Snapshot
		updates, err := DecodeSnapshot(unhex(t, v.Hex), &head, nil)
		must(t, err)
		same(t, v.Name, head, v.Head)
		same(t, v.Name, len(updates), len(v.Updates))
		for i, want := range v.Updates {
			got := want
			got.Slot, got.After = updates[i].Slot, want.Before
			updates[i].Record.Apply(&got.After)
			same(t, v.Name, got, want)
		}
	}
}

func TestFrameVectors(t *testing.T) {
	for _, v := range loadVectors(t).Frames {
		same(t, v.Name, hex.EncodeToString(v.encode()), v.Hex)
		f := DecodeFrame(unhex(t, v.Hex))
		got := frameVector{Name: v.Name, Hex: v.Hex, Epoch: f.Epoch, Tick: f.Tick}
		for op := (Op{}); f.Next(&op); {
			got.Ops = append(got.Ops, op)
		}
		must(t, f.Err())
		same(t, v.Name, got, v)
	}
}

func TestReportVectors(t *testing.T) {
	for _, v := range loadVectors(t).Reports {
		same(t, v.Name, hex.EncodeToString(AppendReport(nil, &v.Report)), v.Hex)
		var got Report
		must(t, DecodeReport(unhex(t, v.Hex), &got))
		same(t, v.Name, got, v.Report)
	}
}

func TestShortReportVectors(t *testing.T) {
	for _, v := range loadVectors(t).ShortReports {
		same(t, v.Name, hex.EncodeToString(AppendReportFor(FeatureShort, nil, &v.Report)), v.Hex)
		same(t, v.Name+", for an earlier server", AppendReportFor(0, nil, &v.Report), AppendReport(nil, &v.Report))
		var got Report
		must(t, DecodeReport(unhex(t, v.Hex), &got))
		same(t, v.Name, got, v.Report)
	}
}

func TestMoveVectors(t *testing.T) {
	for _, v := range loadVectors(t).Moves {
		same(t, v.Name, hex.EncodeToString(AppendMove(nil, &v.Report)), v.Hex)
		var got Report
		must(t, DecodeMove(unhex(t, v.Hex), &got))
		same(t, v.Name, got, v.Report)
	}
}

func TestCommandVectors(t *testing.T) {
	for _, v := range loadVectors(t).Commands {
		same(t, v.Name, hex.EncodeToString(AppendCommand(nil, &v.Command)), v.Hex)
		got, err := DecodeCommand(unhex(t, v.Hex))
		must(t, err)
		same(t, v.Name, got, v.Command)
	}
}

func TestRotationVectors(t *testing.T) {
	for _, v := range loadVectors(t).Rotations {
		q := Quantiser{Quaternion: v.Quaternion}
		same(t, "packed", q.Pack(v.Rotation), v.Packed)
		got, want := q.Unpack(v.Packed), v.Rotation
		if off := math.Abs(got.X-want.X) + math.Abs(got.Y-want.Y) + math.Abs(got.Z-want.Z) + math.Abs(got.W-want.W); off > 1e-9 {
			t.Errorf("%v unpacks to %v, want %v", v.Packed, got, want)
		}
	}
}
