package document

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

const (
	// newestFormat is the last that this code reads.
	newestFormat = 2
	// maxInline keeps a head quick to read, since every join through another node does that.
	maxInline   = 64 << 10
	chunkSize   = 512 << 10
	chunkPrefix = "chunk."
	// MaxBody is the largest checkpoint or record.
	MaxBody = 256 << 20
)

// Refusal is a document that cannot be used. Trying again does not help.
type Refusal struct{ Name, Problem string }

func (r *Refusal) Error() string { return r.Name + " " + r.Problem }

// IsRefusal reports whether an error is a *Refusal.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func seal(format int, content []byte) []byte {
	return append(fmt.Appendf(nil, "vicinity %d %08x\n", format, checksum(content)), content...)
}

func unseal(name string, value []byte) (format int, content []byte, err error) {
	line, content, _ := bytes.Cut(value, []byte("\n"))
	var sum uint32
	_, err = fmt.Sscanf(string(line), "vicinity %d %x", &format, &sum)
	switch {
	case format > newestFormat:
		return 0, nil, &Refusal{name, fmt.Sprintf("has the stored format %d, and this server reads up to %d", format, newestFormat)}
	case err != nil || format < 1 || sum != checksum(content):
		return 0, nil, &Refusal{name, "is damaged: its checksum does not match"}
	}
	return format, content, nil
}

// Document is a small head and a body, as of one revision. Use it from one goroutine at a time.
type Document[H any] struct {
	Head H
	// Format is what a reader must know. It is 1 until a writer raises it, before writing what older code would misread.
	Format int

	kv        KV
	key, name string
	revision  uint64
	inline    []byte
	chunks    chunks
}

// chunks names a body that is stored apart from its head.
type chunks struct {
	// Set is the revision that the write was to replace, a hyphen, and a random word.
	Set   string `json:"set"`
	Count int    `json:"count"`
	Sum   uint32 `json:"sum"`
}

type front[H any] struct {
	Head   H      `json:"head"`
	Chunks chunks `json:"chunks,omitzero"`
}

// Read returns the document at a key, which need not exist. Errors call it by name.
func Read[H any](ctx context.Context, kv KV, key, name string) (*Document[H], error) {
	value, revision, err := kv.Get(ctx, key)
	if err != nil {
		return nil, readError(name, err)
	}
	d := &Document[H]{Format: 1, kv: kv, key: key, name: name, revision: revision}
	if revision == 0 {
		return d, nil
	}
	format, content, err := unseal(name, value)
	if err != nil {
		return nil, err
	}
	line, inline, _ := bytes.Cut(content, []byte("\n"))
	var f front[H]
	if err := json.Unmarshal(line, &f); err != nil {
		return nil, &Refusal{name, "is damaged: " + err.Error()}
	}
	d.Head, d.Format, d.chunks, d.inline = f.Head, format, f.Chunks, inline
	return d, nil
}

func readError(name string, err error) error {
	if errors.Is(err, ErrDamaged) {
		return &Refusal{name, "is damaged: " + err.Error()}
	}
	return fmt.Errorf("read %s: %w", name, err)
}

// Revision is 0 if the document does not exist.
func (d *Document[H]) Revision() uint64 { return d.revision }

// HasBody reports whether Body would return anything.
func (d *Document[H]) HasBody() bool { return len(d.inline) > 0 || d.chunks.Count > 0 }

func (d *Document[H]) chunkPrefix() string { return chunkPrefix + d.key + "." }

func (d *Document[H]) chunkKey(set string, i int) string {
	return d.chunkPrefix() + set + "." + strconv.Itoa(i)
}

// Body returns ErrConflict if the document was replaced while it was being read.
func (d *Document[H]) Body(ctx context.Context) ([]byte, error) {
	if d.chunks.Count == 0 {
		return d.inline, nil
	}
	var body []byte
	for i := range d.chunks.Count {
		value, _, err := d.kv.Get(ctx, d.chunkKey(d.chunks.Set, i))
		if err != nil {
			return nil, readError(d.name, err)
		}
		// A missing chunk fails the checksum below, however many more the head claims.
		if body = append(body, value...); len(value) == 0 {
			break
		}
	}
	if checksum(body) == d.chunks.Sum {
		return body, nil
	}
	if _, revision, err := d.kv.Get(ctx, d.key); err != nil || revision != d.revision {
		return nil, fmt.Errorf("read %s: %w", d.name, ErrConflict)
	}
	return nil, &Refusal{d.name, "is damaged: the checksum of its chunks does not match"}
}

// Write replaces the document if it is still at its revision. A nil body keeps the one there.
// Chunks go first and under new keys, so a write that stops halfway leaves the previous document whole.
func (d *Document[H]) Write(ctx context.Context, head H, body []byte) (err error) {
	f, inline := front[H]{Head: head}, body
	switch {
	case body == nil:
		f.Chunks, inline = d.chunks, d.inline
	case len(body) > MaxBody:
		return &Refusal{d.name, fmt.Sprintf("would be %d bytes, and the limit is %d", len(body), MaxBody)}
	case len(body) > maxInline:
		if f.Chunks, err = d.writeChunks(ctx, body); err != nil {
			return fmt.Errorf("write %s: %w", d.name, err)
		}
		inline = nil
	}
	line, err := json.Marshal(f)
	if err != nil {
		return err
	}
	revision, err := d.kv.Put(ctx, d.key, seal(d.Format, slices.Concat(line, []byte("\n"), inline)), d.revision)
	if err != nil {
		return fmt.Errorf("write %s: %w", d.name, err)
	}
	replaced := d.chunks
	d.Head, d.revision, d.chunks, d.inline = head, revision, f.Chunks, inline
	if replaced != d.chunks {
		// What this fails to delete, a later write finds.
		_ = d.deleteChunks(ctx, func(set string) bool { return set != d.chunks.Set && (set == replaced.Set || d.outdates(set)) })
	}
	return nil
}

func (d *Document[H]) writeChunks(ctx context.Context, body []byte) (chunks, error) {
	c := chunks{Set: fmt.Sprintf("%d-%s", d.revision, rand.Text()[:10]), Sum: checksum(body)}
	for chunk := range slices.Chunk(body, chunkSize) {
		if _, err := d.kv.Put(ctx, d.chunkKey(c.Set, c.Count), chunk, 0); err != nil {
			// Otherwise each retry on a nearly full disk would leave less room for the next.
			_ = d.deleteChunks(ctx, func(set string) bool { return set == c.Set })
			return c, err
		}
		c.Count++
	}
	return c, nil
}

// outdates reports whether a set of chunks was to replace an earlier revision, so that its write can no longer succeed.
func (d *Document[H]) outdates(set string) bool {
	base, _, _ := strings.Cut(set, "-")
	revision, _ := strconv.ParseUint(base, 10, 64)
	return revision < d.revision
}

// deleteChunks deletes the document's sets of chunks for which dead reports true.
func (d *Document[H]) deleteChunks(ctx context.Context, dead func(set string) bool) error {
	keys, err := d.kv.Keys(ctx, d.chunkPrefix())
	if err != nil {
		return err
	}
	for _, key := range keys {
		set, _, _ := strings.Cut(strings.TrimPrefix(key, d.chunkPrefix()), ".")
		if !dead(set) {
			continue
		}
		if err := deleteKey(ctx, d.kv, key); err != nil {
			return err
		}
	}
	return nil
}

// deleteKey deletes whatever is at a key that has no other writer.
func deleteKey(ctx context.Context, kv KV, key string) error {
	_, revision, err := kv.Get(ctx, key)
	if err != nil && revision == 0 {
		return err
	}
	return kv.Delete(ctx, key, revision)
}

// Delete removes the document if it is still at its revision. It is the quick way for one that has no body.
// If another writer came first, it may do nothing and return nil. Use Erase where that must be known.
func (d *Document[H]) Delete(ctx context.Context) error {
	if d.chunks.Count > 0 {
		return d.Erase(ctx)
	}
	return d.kv.Delete(ctx, d.key, d.revision)
}

// Erase removes the document and all its chunks, or returns ErrConflict if it is no longer at its revision.
// It first writes d.Head with no body, which is the moment at which the body is gone: a writer that comes after
// that keeps what it writes. After any other error that head may remain, and reading and erasing it again finishes the work.
func (d *Document[H]) Erase(ctx context.Context) error {
	if d.revision == 0 {
		return nil
	}
	// A restored store numbers its revisions anew, so outdates alone does not find the set in use.
	inUse := d.chunks.Set
	if err := d.Write(ctx, d.Head, []byte{}); err != nil {
		return err
	}
	if err := d.deleteChunks(ctx, func(set string) bool { return set == inUse || d.outdates(set) }); err != nil {
		return fmt.Errorf("erase %s: %w", d.name, err)
	}
	if err := d.kv.Delete(ctx, d.key, d.revision); err != nil {
		return fmt.Errorf("erase %s: %w", d.name, err)
	}
	*d = Document[H]{Format: 1, kv: d.kv, key: d.key, name: d.name}
	return nil
}
