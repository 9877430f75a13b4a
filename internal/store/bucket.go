package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/vicinity-runtime/vicinity/internal/ledger"
)

// callTime bounds one request. One that a leader took with it is never answered.
const callTime = 3 * time.Second

// Bucket is a ledger.KV: a stream that keeps the last message of each subject. JetStream's own
// key-value layer is the same, but reads from replicas and leaves a marker for each deleted key.
type Bucket struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	prefix string
	// failed is told of each call that NATS refused or left unanswered.
	failed func()
}

func (b *Bucket) open(ctx context.Context, config jetstream.StreamConfig) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	b.stream, err = b.js.Stream(ctx, config.Name)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		b.stream, err = b.js.CreateStream(ctx, config)
	case err == nil && b.stream.CachedInfo().Config.MaxAge != config.MaxAge:
		b.stream, err = b.js.UpdateStream(ctx, config)
	}
	return err
}

func (b *Bucket) call(ctx context.Context, f func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	err := f(limited)
	if err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrConflict) {
		b.failed()
	}
	return err
}

// Subject is where a key's values are published, for whoever wants to hear of each.
func (b *Bucket) Subject(key string) string { return b.prefix + key }

// Get implements ledger.KV.
func (b *Bucket) Get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	err = b.call(ctx, func(ctx context.Context) error {
		m, err := b.stream.GetLastMsgForSubject(ctx, b.Subject(key))
		if err == nil {
			value, revision = m.Data, m.Sequence
		} else if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return value, revision, err
}

// Put implements ledger.KV.
func (b *Bucket) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	return b.publish(ctx, key, value, jetstream.WithExpectLastSequencePerSubject(revision))
}

// Set is Put at any revision.
func (b *Bucket) Set(ctx context.Context, key string, value []byte) (uint64, error) {
	return b.publish(ctx, key, value)
}

func (b *Bucket) publish(ctx context.Context, key string, value []byte, options ...jetstream.PublishOpt) (revision uint64, err error) {
	err = b.call(ctx, func(ctx context.Context) error {
		ack, err := b.js.Publish(ctx, b.Subject(key), value, options...)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
			// A replicated stream has a code of its own for a write that races another.
			if code := refusal.ErrorCode; code == jetstream.JSErrCodeStreamWrongLastSequence ||
				code == jetstream.JSErrCodeStreamWrongLastSequenceConstant {
				return ledger.ErrConflict
			}
		}
		if err == nil {
			revision = ack.Sequence
		}
		return err
	})
	return revision, err
}

// Delete implements ledger.KV. A revision is one message, so deleting it cannot touch a later value.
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

// Keys implements ledger.KV.
func (b *Bucket) Keys(ctx context.Context, prefix string) (keys []string, err error) {
	err = b.call(ctx, func(ctx context.Context) error {
		// Info changes its handle, which other goroutines are reading.
		stream, err := b.js.Stream(ctx, b.stream.CachedInfo().Config.Name)
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(b.Subject(prefix+">")))
		if err != nil {
			return err
		}
		for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
			keys = append(keys, strings.TrimPrefix(subject, b.prefix))
		}
		return nil
	})
	return keys, err
}

// Snapshot reads the stream in order until nothing is left. Whatever is replaced meanwhile comes
// again later, so the result is the bucket as it was at the last read, plus some values deleted since.
func (b *Bucket) Snapshot(ctx context.Context) (ledger.Snapshot, error) {
	s := ledger.Snapshot{}
	for next := uint64(1); ; {
		limited, cancel := context.WithTimeout(ctx, callTime)
		m, err := b.stream.GetMsg(limited, next, jetstream.WithGetMsgSubject(b.Subject(">")))
		cancel()
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return s, nil
		}
		if err != nil {
			return nil, err
		}
		s[strings.TrimPrefix(m.Subject, b.prefix)], next = m.Data, m.Sequence+1
	}
}
