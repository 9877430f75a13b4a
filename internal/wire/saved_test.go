package wire

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

type colour int

func (colour) MarshalText() ([]byte, error) { return []byte("red"), nil }

// shelf reads its own items back.
type shelf struct{ Items []fmt.Stringer }

func (*shelf) UnmarshalJSON([]byte) error { return nil }

func TestValueThatCannotBeReadBackIsRefusedByName(t *testing.T) {
	type tree struct {
		Children []*tree
		Fruit    map[string]fmt.Stringer
	}
	for name, value := range map[string]any{
		"Items": &struct{ Items []fmt.Stringer }{[]fmt.Stringer{time.Second}},
		"Fruit": &tree{Children: []*tree{{Fruit: map[string]fmt.Stringer{"a": time.March}}}},
		"Hair":  &struct{ Hair colour }{},
		"Seen":  &struct{ Seen map[colour]bool }{map[colour]bool{1: true}},
	} {
		if _, err := MarshalSaved(value); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, value := range []any{
		&struct{ Items []fmt.Stringer }{[]fmt.Stringer{nil}},
		&struct{ Items []any }{[]any{time.Second, "a"}},
		&struct{ Shelf shelf }{shelf{[]fmt.Stringer{time.Second}}},
		&struct{ When time.Time }{},
		&struct {
			Cache fmt.Stringer `json:"-"`
		}{time.Second},
	} {
		if _, err := MarshalSaved(value); err != nil {
			t.Errorf("%T: %v", value, err)
		}
	}
}

type item struct{ Name string }

// purse once stored gold, and converts it as it reads.
type purse struct{ Coins int }

func (p *purse) UnmarshalJSON(data []byte) error {
	var stored struct{ Coins, Gold int }
	err := json.Unmarshal(data, &stored)
	p.Coins = stored.Coins + 10*stored.Gold
	return err
}

type base struct {
	Level int `json:"level,omitempty"`
}

type hero struct {
	base
	Pet   *item            `json:",omitempty"`
	Stats struct{ HP int } `json:",omitzero"`
	Worn  map[string]item  `json:",omitempty"`
	Bag   []item           `json:",omitempty"`
	Purse *purse           `json:",omitempty"`
}

func TestUnknownFieldsAreKeptAndKnownOnesAreNotBroughtBack(t *testing.T) {
	for _, c := range []struct {
		stored string
		change func(*hero)
		want   string
	}{
		{`{"level":1,"id":76561198000000001}`, func(h *hero) { h.Level++ }, `{"id":76561198000000001,"level":2}`},
		{`{"level":1,"new":1}`, func(h *hero) { h.Level = 0 }, `{"new":1}`},
		{`{"Level":1,"new":1}`, func(h *hero) { h.Level = 5 }, `{"level":5,"new":1}`},
		{`{"Pet":{"Name":"a","Age":3}}`, func(h *hero) { h.Pet.Name = "b" }, `{"Pet":{"Age":3,"Name":"b"}}`},
		{`{"Pet":{"Name":"a","Age":3}}`, func(h *hero) { h.Pet = nil }, `{}`},
		{`{"Stats":{"HP":1,"MP":2}}`, func(h *hero) { h.Stats.HP = 0 }, `{"Stats":{"MP":2}}`},
		{`{"Worn":{"a":{"Name":"x","N":1},"b":{"N":2}}}`, func(h *hero) { delete(h.Worn, "b") }, `{"Worn":{"a":{"N":1,"Name":"x"}}}`},
		{
			`{"Bag":[{"Name":"x","N":1},{"Name":"y","N":2}]}`, func(h *hero) { h.Bag = []item{{"y"}, {"z"}, {"y"}} },
			`{"Bag":[{"N":2,"Name":"y"},{"Name":"z"},{"Name":"y"}]}`,
		},
		{`{"Purse":{"Gold":1},"new":1}`, func(*hero) {}, `{"Purse":{"Coins":10},"new":1}`},
	} {
		h := &hero{}
		if err := json.Unmarshal([]byte(c.stored), h); err != nil || !HasUnknownFields([]byte(c.stored), h) {
			t.Fatalf("%s has no unknown field, %v", c.stored, err)
		}
		c.change(h)
		if got, err := MarshalSavedOver([]byte(c.stored), h); err != nil || string(got) != c.want {
			t.Errorf("%s became %s, %v; want %s", c.stored, got, err, c.want)
		}
	}
	if HasUnknownFields([]byte(`{"level":1,"Worn":{"any":{}}}`), &hero{}) {
		t.Error("a map's key counts as an unknown field")
	}
}

// FuzzMarshalSavedOver checks that what is kept never changes what this code reads.
func FuzzMarshalSavedOver(f *testing.F) {
	f.Add(`{"LEVEL":1,"Stats":{"MP":2},"Bag":[{"N":1}],"Worn":{"a":{"N":1}}}`, `{"Bag":[{}],"Worn":{"a":{"Name":"b"}}}`)
	f.Fuzz(func(t *testing.T, stored, changed string) {
		var value hero
		if json.Unmarshal([]byte(stored), &hero{}) != nil || json.Unmarshal([]byte(changed), &value) != nil {
			return
		}
		readBack := func(over string) (read hero) {
			data, err := MarshalSavedOver([]byte(over), &value)
			must(t, err)
			must(t, json.Unmarshal(data, &read))
			return read
		}
		if plain, kept := readBack(""), readBack(stored); !reflect.DeepEqual(kept, plain) {
			t.Fatalf("%+v reads as %+v", plain, kept)
		}
	})
}
