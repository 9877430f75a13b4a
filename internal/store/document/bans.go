package document

import "context"

// BansKey has the list of bans and mutes. The first release reads no such key, and its backups copy it like any other.
const BansKey = "bans"

const nameOfBans = "the list of bans"

// Bans is that list. The body is a JSON array of room.Ban.
type Bans = Document[struct{}]

// ReadBans returns its document, which need not exist.
func ReadBans(ctx context.Context, kv KV) (*Bans, error) {
	return Read[struct{}](ctx, kv, BansKey, nameOfBans)
}

// BansOnly is how a world with nothing persistent is given a place for its bans. It keeps nothing else there.
type BansOnly struct{ KV }

// KeepsRooms reports whether a world that is given a store, which may be nil, can save rooms and records in it.
func KeepsRooms(kv KV) bool {
	_, bansOnly := kv.(BansOnly)
	return kv != nil && !bansOnly
}
