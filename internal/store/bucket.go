package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
)

// callTime bounds one request. One that a leader took with it is never answered.
const callTime = 3 * time.Second

// maxWriters is how many writes are sent at once.
const maxWriters = 64

// Bucket is a document.KV: a stream that keeps the last message of each subject. JetStream's own
// key-value layer is the same, but reads from replicas and leaves a marker for each deleted key.
type Bucket struct {
	js           jetstream.JetStream
	stream       jetstream.Stream
	name, prefix string
	// writers makes a burst wait here, where its time is not yet running.
	writers chan struct{}
	// highest is the highest revision that a Put has been given, and lost says that NATS has since gone back behind it.
	highest atomic.Uint64
	lost    atomic.Bool
}

// newBucket returns a Bucket that has yet to find or create its stream.
func newBucket(js jetstream.JetStream, name string) *Bucket {
	return &Bucket{js: js, name: "vicinity_" + name, prefix: "vicinity." + name + ".", writers: make(chan struct{}, maxWriters)}
}

var errNoWorld = errors.New("there is no saved world")

func (b *Bucket) find(ctx context.Context) (err error) {
	b.stream, err = b.js.Stream(ctx, b.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return errNoWorld
	}
	return err
}

// MaxAge is when values expire, which is what was asked for only if the bucket was new or empty.
func (b *Bucket) MaxAge() time.Duration { return b.stream.CachedInfo().Config.MaxAge }

func (b *Bucket) call(ctx context.Context, f func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	return f(limited)
}

// Subject is where a key's values are published, for whoever wants to hear of each.
func (b *Bucket) Subject(key string) string { return b.prefix + key }

// Get implements document.KV. NATS says "not found" for a message that fails its own checksum too, but still lists it.
func (b *Bucket) Get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	// A key that is created just after it was looked for is listed too, and then found.
	const tries = 3
	for range tries {
		var listed []string
		err = b.call(ctx, func(ctx context.Context) error {
			m, err := b.stream.GetLastMsgForSubject(ctx, b.Subject(key))
			if err == nil {
				value, revision = m.Data, m.Sequence
			} else if errors.Is(err, jetstream.ErrMsgNotFound) {
				listed, _, err = b.page(ctx, key, 0)
			}
			return err
		})
		if len(listed) == 0 {
			return value, revision, err
		}
	}
	return nil, 0, document.ErrDamaged
}

// Put implements document.KV. It refuses for good once revisions have gone back, which is all that shows when NATS cuts a damaged file.
func (b *Bucket) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if err := b.checkLoss(); err != nil {
		return 0, err
	}
	highest := b.highest.Load()
	written, err := b.publish(ctx, key, value, jetstream.WithExpectLastSequencePerSubject(revision))
	if err != nil {
		return 0, err
	}
	if written <= highest {
		b.lost.Store(true)
		return 0, b.checkLoss()
	}
	for highest < written && !b.highest.CompareAndSwap(highest, written) {
		highest = b.highest.Load()
	}
	return written, nil
}

func (b *Bucket) checkLoss() error {
	if b.lost.Load() {
		return errors.New("NATS has lost writes that it had reported durable; restore a backup or, to go on with what is left, restart every node")
	}
	return nil
}

// Set is Put at any revision.
func (b *Bucket) Set(ctx context.Context, key string, value []byte) (uint64, error) {
	return b.publish(ctx, key, value)
}

func (b *Bucket) publish(ctx context.Context, key string, value []byte, options ...jetstream.PublishOpt) (revision uint64, err error) {
	select {
	case b.writers <- struct{}{}:
		defer func() { <-b.writers }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	err = b.call(ctx, func(ctx context.Context) error {
		ack, err := b.js.Publish(ctx, b.Subject(key), value, options...)
		// A replicated stream refuses a write while it counts another to that key as under
		// way, as it may for a moment after it has acknowledged this writer's own last one.
		for pause := time.Millisecond; refusedAs(err, writeUnderWay) && pause < 300*time.Millisecond; pause *= 2 {
			time.Sleep(pause)
			ack, err = b.js.Publish(ctx, b.Subject(key), value, options...)
		}
		if refusedAs(err, writeUnderWay) || refusedAs(err, jetstream.JSErrCodeStreamWrongLastSequence) {
			return document.ErrConflict
		}
		if err == nil {
			revision = ack.Sequence
		}
		return err
	})
	return revision, err
}

const writeUnderWay = jetstream.JSErrCodeStreamWrongLastSequenceConstant

func refusedAs(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}

// Delete implements document.KV. A revision is one message, so deleting it cannot touch a later value.
func (b *Bucket) Delete(ctx context.Context, key string, revision uint64) error {
	if revision == 0 {
		return nil
	}
	return b.call(ctx, func(ctx context.Context) error {
		err := b.stream.DeleteMsg(ctx, revision)
		if err != nil {
			if _, now, unread := b.Get(ctx, key); unread == nil && now != revision {
				return nil
			}
		}
		return err
	})
}
