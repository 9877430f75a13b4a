// Package document is the stored format: documents with a version and a checksum, of any size, each
// replaced whole by compare-and-swap. It works on any KV, and knows nothing of SQLite or NATS.
package document

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ErrConflict says that a key is no longer at the revision that the writer knew.
var ErrConflict = errors.New("it was changed by another writer")

// ErrDamaged says that a key exists or may exist, and that its value cannot be read. Get returns the revision with it, if that is known.
var ErrDamaged = errors.New("the store cannot read it back")

// KV holds values of up to 1 MiB. Revisions rise across all keys, and 0 is that of an absent key.
// After any error but ErrConflict, a write may or may not have happened.
type KV interface {
	// Get may be stale: only a Put that succeeds proves that a revision was the latest.
	Get(ctx context.Context, key string) (value []byte, revision uint64, err error)
	// Put returns once the value is durable.
	Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error)
	// Delete does nothing if the key is at another revision.
	Delete(ctx context.Context, key string, revision uint64) error
	// Keys lists those that start with a prefix, which is empty or ends in a dot.
	Keys(ctx context.Context, prefix string) ([]string, error)
}

// Memory is a KV for stepped worlds. Its zero value is empty.
type Memory struct {
	mu     sync.Mutex
	values map[string]storedValue
	last   uint64
}

type storedValue struct {
	value    []byte
	revision uint64
}

// Get implements KV.
func (m *Memory) Get(_ context.Context, key string) ([]byte, uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key].value, m.values[key].revision, nil
}

// Put implements KV.
func (m *Memory) Put(_ context.Context, key string, value []byte, revision uint64) (uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values[key].revision != revision {
		return 0, ErrConflict
	}
	if m.values == nil {
		m.values = map[string]storedValue{}
	}
	m.last++
	m.values[key] = storedValue{value, m.last}
	return m.last, nil
}

// Delete implements KV.
func (m *Memory) Delete(_ context.Context, key string, revision uint64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values[key].revision == revision {
		delete(m.values, key)
	}
	return nil
}

// Keys implements KV.
func (m *Memory) Keys(_ context.Context, prefix string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	keys := slices.Sorted(maps.Keys(m.values))
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) }), nil
}

// IsConflict reports whether a write was refused for its revision, and so did not happen.
func IsConflict(err error) bool { return errors.Is(err, ErrConflict) }
