package document

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

// Scanner is a KV that can list any number of keys. It fetches them page by page, and sets no limit on the total time.
type Scanner interface {
	// Scan yields in order the keys that start with a prefix and sort after the key after, which may be empty.
	// A key that exists throughout is yielded exactly once, and the loop's body may use the store. An error ends the sequence.
	Scan(ctx context.Context, prefix, after string) iter.Seq2[string, error]
}

// Scan is [Scanner.Scan] for any KV. One that is not a Scanner is asked for all the keys at once.
func Scan(ctx context.Context, kv KV, prefix, after string) iter.Seq2[string, error] {
	if scanner, ok := kv.(Scanner); ok {
		return scanner.Scan(ctx, prefix, after)
	}
	return func(yield func(string, error) bool) {
		keys, err := kv.Keys(ctx, prefix)
		if err != nil {
			yield("", err)
			return
		}
		for _, key := range slices.Sorted(slices.Values(keys)) {
			if key > after && !yield(key, nil) {
				return
			}
		}
	}
}

// Collect returns all the keys of a scan.
func Collect(keys iter.Seq2[string, error]) ([]string, error) {
	var all []string
	for key, err := range keys {
		if err != nil {
			return nil, err
		}
		all = append(all, key)
	}
	return all, nil
}

// List yields the documents under a prefix whose keys sort after the key after. One that cannot be used
// is a *Refusal, and the sequence goes on. Any other error is a failure of the store, and ends it.
func List[H any](ctx context.Context, kv KV, prefix, after string) iter.Seq2[*Document[H], error] {
	return func(yield func(*Document[H], error) bool) {
		for key, err := range Scan(ctx, kv, prefix, after) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(nil, err)
				return
			}
			doc, err := Read[H](ctx, kv, key, nameOfKey(key))
			if err == nil && doc.revision == 0 {
				continue // It has been deleted meanwhile.
			}
			if !yield(doc, err) || err != nil && !IsRefusal(err) {
				return
			}
		}
	}
}
