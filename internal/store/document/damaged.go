package document

import (
	"context"
	"errors"
	"strings"
)

// EraseDamaged removes the document at a key, with its chunks, if damage keeps it from being read. It reports whether it
// did. It leaves one that is sound or of a later format, and one of which the store does not even know the revision.
func EraseDamaged(ctx context.Context, kv KV, key string) (erased bool, err error) {
	_, revision, err := kv.Get(ctx, key)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return false, err
	}
	doc, err := Read[struct{}](ctx, kv, key, nameOfKey(key))
	if err == nil {
		_, err = doc.Body(ctx)
	}
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused {
		return false, err
	}
	if revision == 0 || !strings.HasPrefix(refusal.Problem, "is damaged") {
		return false, nil
	}
	// Nobody writes a document that cannot be read, so none of its chunks is in use.
	damaged := &Document[struct{}]{kv: kv, key: key}
	if err := damaged.deleteChunks(ctx, func(string) bool { return true }); err != nil {
		return false, err
	}
	return true, kv.Delete(ctx, key, revision)
}
