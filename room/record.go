package room

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Record describes the game's own data about each player: a T, which must survive encoding/json. A game has
// one Record, and names it in each persistent [Type] that uses it. The data goes with the player from room to
// room, and is saved in one piece with the room that the player is in.
type Record[T any] struct {
	// Version and Migrate are as in Type.
	Version int
	Migrate func(from int, old json.RawMessage) (json.RawMessage, error)
	// Section is for a module, and is empty in the game's own Record. It names a further part of each player's record,
	// with a T and a Version of its own. A room whose code does not name a section leaves it as it is.
	Section string

	handlers recordHandlers
}

// AnyRecord is a *[Record] of any data, as the Record field of a [Type] takes it.
type AnyRecord interface {
	open(version int, data json.RawMessage) (any, error)
	version() int
	section() string
	check() error
	deliveryHandlers() *recordHandlers
}

// Of returns a player's data, to read and change from the Join hook to the end of the
// Leave hook. A new player has the zero T. It is nil in Admit, and in a room whose Type has no Record.
func (rec *Record[T]) Of(p *Player) *T {
	data, _ := p.data[rec.section()].(*T)
	return data
}

// Decode returns the data that some version of the game stored, migrated to this one. It suits a test of Migrate.
func (rec *Record[T]) Decode(version int, data json.RawMessage) (*T, error) {
	value := new(T)
	if len(data) == 0 {
		return value, nil
	}
	return value, decodeVersioned(data, version, rec.Version, rec.Migrate, value)
}

func (rec *Record[T]) open(version int, data json.RawMessage) (any, error) {
	return rec.Decode(version, data)
}

// section allows a nil Record, on which Of has always worked.
func (rec *Record[T]) section() string {
	if rec == nil {
		return ""
	}
	return rec.Section
}

func (rec *Record[T]) version() int { return rec.Version }
func (*Record[T]) check() error     { return checkSavable(reflect.TypeFor[T](), map[reflect.Type]bool{}) }

type migration = func(from int, old json.RawMessage) (json.RawMessage, error)

func tooNew(saved, known int) error {
	return fmt.Errorf("it was saved by version %d of the game's code, and this is version %d", saved, known)
}

func decodeVersioned(data json.RawMessage, from, to int, migrate migration, into any) (err error) {
	switch {
	case from > to:
		return tooNew(from, to)
	case from < to && migrate == nil:
		return fmt.Errorf("it was saved by version %d of the game's code, and version %d has no Migrate", from, to)
	}
	for ; from < to; from++ {
		if data, err = migrate(from, data); err != nil {
			return fmt.Errorf("migrate it from version %d: %w", from, err)
		}
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("it does not fit the Go type (%w); change the type back, or raise Version and write a Migrate", err)
	}
	return nil
}

// noteRecordVersions says in which versions a player's record will be stored when the player leaves this room.
func (r *Room) noteRecordVersions(a *Applicant) {
	a.sectionVersions = map[string]int{}
	for _, kind := range r.rules.records {
		switch {
		case kind.section() == "":
			a.RecordVersion = kind.version()
		case kind.version() > 0:
			a.sectionVersions[kind.section()] = kind.version()
		}
	}
}

// checkRecordVersions finds a part of the record that this room could not load, while the applicant can still stay where it is.
func (r *Room) checkRecordVersions(a *Applicant) error {
	for _, kind := range r.rules.records {
		version := a.RecordVersion
		if kind.section() != "" {
			version = a.sectionVersions[kind.section()]
		}
		if version > kind.version() {
			record := wire.PlayerRecord{Player: a.Identity.ID}
			return fmt.Errorf("%s: %w", record.Describe(kind.section()), tooNew(version, kind.version()))
		}
	}
	return nil
}

// Load gives a reserved seat its player's record, before Seat. If it fails, the seat must be freed.
func (d *Driver) Load(p *Player, record wire.PlayerRecord) error {
	var err error
	d.r.hook(func() { err = p.load(&record) })
	d.r.settle()
	if err != nil {
		return problem(wire.Unreadable, "%v", d.r.fault("%w", err))
	}
	return nil
}

func (p *Player) load(record *wire.PlayerRecord) error {
	p.data = map[string]any{}
	for _, kind := range p.room.rules.records {
		name := kind.section()
		stored := record.Section(name)
		data, err := kind.open(stored.Version, stored.Data)
		if err != nil {
			return fmt.Errorf("%s: %w", record.Describe(name), err)
		}
		p.data[name] = data
		// From here on Data serves only to keep the fields that newer code has added. What Migrate has dropped is gone.
		if stored.Version != kind.version() || !wire.HasUnknownFields(stored.Data, data) {
			record.SetSection(name, wire.Section{Version: stored.Version})
		}
	}
	p.record = record
	return nil
}

// startingPose is where the player left this room, unless game code has sent it to a position or a spawn.
func (p *Player) startingPose() (Vec, Rotation) {
	r := p.room
	if to := p.arrival.Position; to != nil {
		if at, ok := r.standingPlace(*to); ok {
			return at, Rotation{}
		}
	}
	if p.record != nil && (!p.arrival.Transferred || p.arrival.Spawn == "") {
		for _, place := range p.record.Places {
			if place.Room != r.id {
				continue
			}
			if at, ok := r.standingPlace(Vec(place.Position)); ok {
				return at, Rotation(place.Rotation)
			}
		}
	}
	return r.SpawnPoint(p.arrival.Spawn), Rotation{}
}

// currentRecord shares nothing that the room will change.
func (p *Player) currentRecord() (wire.PlayerRecord, error) {
	record := *p.record
	for _, kind := range p.room.rules.records {
		name := kind.section()
		data, err := wire.MarshalSavedOver(record.Section(name).Data, p.data[name])
		if err != nil {
			return record, fmt.Errorf("%s cannot be saved: %w", record.Describe(name), err)
		}
		record.SetSection(name, wire.Section{Version: kind.version(), Data: data})
	}
	return record, nil
}

// maxPlaces is how many rooms a record keeps a pose for.
const maxPlaces = 64

// depart keeps a leaving player's record in the room until a checkpoint with it is durable. Written
// on its own before that, it could hold an item that the room's last checkpoint still gives to another.
func (p *Player) depart() {
	r, record := p.room, sure(p.currentRecord())
	// An instance never comes back, so its place would only push out that of a lasting room.
	if !p.Spectator() && !r.config.Instance {
		places := slices.DeleteFunc(slices.Clone(record.Places), func(place wire.Place) bool { return place.Room == r.id })
		places = append(places, wire.Place{Room: r.id, Position: wire.Vec(p.body.position), Rotation: wire.Rotation(p.body.rotation)})
		record.Places = places[max(0, len(places)-maxPlaces):]
	}
	r.departed = append(r.departed, record)
}

// Yield reports whether the room has a generation of a player's record. A player who is
// still here with it is made to leave or, unless evict is set, is the error.
func (d *Driver) Yield(player string, generation uint64, evict bool) (has bool, err error) {
	r := d.r
	if p := r.Player(player); p != nil && p.record != nil && p.record.Generation == generation {
		if !evict {
			return true, problem(wire.PlayerOnline, "player %q is in room %q", player, r.id)
		}
		d.Leave(p, problem(wire.Replaced, "the player has joined another room from elsewhere"))
	}
	return slices.ContainsFunc(r.departed, isRecord(player, generation)), nil
}

// Released forgets a departed player's record, which is now stored on its own.
func (d *Driver) Released(player string, generation uint64) {
	d.r.departed = slices.DeleteFunc(d.r.departed, isRecord(player, generation))
}

func isRecord(player string, generation uint64) func(wire.PlayerRecord) bool {
	return func(record wire.PlayerRecord) bool { return record.Player == player && record.Generation == generation }
}
