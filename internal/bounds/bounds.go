// Package bounds enforces limits: the range of a setting, the size of a read, and how often an address may do something.
package bounds

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/bounds/interval"
	"github.com/vicinity-runtime/vicinity/room"
)

// Within returns a *room.ConfigError if the setting with a key is out of range. Use cmp.Or for the first of several.
func Within[T interval.Number](v, low, high T, key ...string) error {
	return Under(interval.Check(v, low, high), key...)
}

// Under returns an error as a *room.ConfigError, with a section's key in front of any that it has. Nil stays nil.
func Under(err error, section ...string) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*room.ConfigError](err); ok {
		return &room.ConfigError{Key: slices.Concat(section, e.Key), Problem: e.Problem}
	}
	return &room.ConfigError{Key: section, Problem: err.Error()}
}

// Read returns all that a reader has, or an error if that is over a limit in bytes. what names the content in that error.
func Read(r io.Reader, limit int, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", what, limit)
	}
	return data, err
}

// ReadFile is Read for a file.
func ReadFile(path string, limit int, what string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, limit, what)
}

// maxAddresses bounds the memory of a Quota. When so many addresses have been seen in one period, the next period begins.
const maxAddresses = 1 << 17

// Quota lets each address do something Limit times in each Period. A Limit of 0 means no limit. It is safe for concurrent use.
type Quota struct {
	Limit  int
	Period time.Duration

	mu        sync.Mutex
	periodEnd time.Duration
	used      map[string]int
}

// Take reports whether an address may do it once more, at a reading of a steady clock. The empty address always may.
func (q *Quota) Take(address string, now time.Duration) bool {
	if q.Limit == 0 || address == "" {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if now >= q.periodEnd || len(q.used) >= maxAddresses {
		q.periodEnd, q.used = now+q.Period, map[string]int{}
	}
	q.used[address]++
	return q.used[address] <= q.Limit
}
