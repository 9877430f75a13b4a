package document

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dying takes so many writes, and then nothing.
type dying struct {
	*Memory
	writes atomic.Int64
}

func dyingAfter(kv *Memory, writes int) *dying {
	d := &dying{Memory: kv}
	d.writes.Store(int64(writes))
	return d
}

var errDead = errors.New("the process has died")

func (d *dying) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if d.writes.Add(-1) < 0 {
		return 0, errDead
	}
	return d.Memory.Put(ctx, key, value, revision)
}

func (d *dying) Delete(ctx context.Context, key string, revision uint64) error {
	if d.writes.Add(-1) < 0 {
		return errDead
	}
	return d.Memory.Delete(ctx, key, revision)
}

func write(t *testing.T, kv KV, body []byte) error {
	doc, err := ReadRoom(t.Context(), kv, "here")
	must(t, err)
	return doc.Write(t.Context(), RoomHead{ID: "here"}, body)
}

func body(t *testing.T, kv KV) ([]byte, error) {
	doc, err := ReadRoom(t.Context(), kv, "here")
	if err != nil {
		return nil, err
	}
	return doc.Body(t.Context())
}

func large(letter string) []byte { return bytes.Repeat([]byte(letter), 2*chunkSize+1) }

func TestWriteThatStopsAtAnyPointLeavesOneWholeDocument(t *testing.T) {
	for writes := range 8 {
		kv := &Memory{}
		must(t, write(t, kv, large("a")))
		want := large("a")
		if write(t, dyingAfter(kv, writes), large("b")) == nil {
			want = large("b")
		}
		if got, err := body(t, kv); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("after %d writes: %.10s, %v", writes, got, err)
		}
		must(t, errors.Join(write(t, kv, large("c")), write(t, kv, nil)))
		if got, err := body(t, kv); err != nil || !bytes.Equal(got, large("c")) || len(kv.values) != 4 {
			t.Fatalf("after %d writes and a whole one: %.10s, %v, %d keys", writes, got, err, len(kv.values))
		}
	}
}

func TestFormerOwnerCannotWriteOrDelete(t *testing.T) {
	kv := &Memory{}
	must(t, write(t, kv, large("a")))
	former, err := ReadRoom(t.Context(), kv, "here")
	must(t, errors.Join(err, write(t, kv, nil)))
	for _, err := range []error{former.Write(t.Context(), former.Head, large("b")), former.Delete(t.Context())} {
		if got, unread := body(t, kv); !IsConflict(err) || unread != nil || !bytes.Equal(got, large("a")) {
			t.Fatalf("%v left %.10s, %v", err, got, unread)
		}
	}
	must(t, write(t, kv, large("c")))
	if _, err := former.Body(t.Context()); !IsConflict(err) {
		t.Errorf("reading a body that has been replaced: %v", err)
	}
}

func TestDamagedOrNewerDocumentIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ prefix, old, next, want string }{
		{"room.", `"id"`, `"Id"`, "is damaged"},
		{"room.", "vicinity", "", "is damaged"},
		{"room.", "vicinity 1", "vicinity 3", "has the stored format 3"},
		{"chunk.", "a", "b", "is damaged"},
	} {
		kv := &Memory{}
		must(t, write(t, kv, large("a")))
		keys, _ := kv.Keys(t.Context(), c.prefix)
		v := kv.values[keys[0]]
		kv.values[keys[0]] = storedValue{bytes.Replace(v.value, []byte(c.old), []byte(c.next), 1), v.revision}
		_, err := body(t, kv)
		if _, refused := errors.AsType[*Refusal](err); !refused || !strings.HasPrefix(err.Error(), `saved room "here" `+c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEraseThatStopsAtAnyPointCanBeFinishedAndLeavesNoKey(t *testing.T) {
	for writes := range 9 {
		kv := &Memory{}
		must(t, write(t, kv, large("a")))
		if write(t, dyingAfter(kv, 2), large("b")) == nil {
			t.Fatal("the write was meant to leave chunks behind")
		}
		doc, err := ReadRoom(t.Context(), dyingAfter(kv, writes), "here")
		must(t, err)
		if doc.Erase(t.Context()) != nil {
			if got, err := body(t, kv); err != nil || (len(got) > 0 && !bytes.Equal(got, large("a"))) {
				t.Fatalf("after %d writes: %.10s, %v", writes, got, err)
			}
			doc, err = ReadRoom(t.Context(), kv, "here")
			must(t, errors.Join(err, doc.Erase(t.Context())))
		}
		if len(kv.values) != 0 || doc.Revision() != 0 {
			t.Fatalf("after %d writes, %d keys are left", writes, len(kv.values))
		}
	}
}

func TestEraseOfAnEarlierRevisionIsAConflict(t *testing.T) {
	kv := &Memory{}
	must(t, write(t, kv, []byte("one")))
	former, err := ReadRoom(t.Context(), kv, "here")
	must(t, errors.Join(err, write(t, kv, []byte("two"))))
	err = former.Erase(t.Context())
	if got, unread := body(t, kv); !IsConflict(err) || unread != nil || string(got) != "two" {
		t.Errorf("%v left %q, %v", err, got, unread)
	}
}

func TestOnlyADamagedDocumentIsErasedAsOne(t *testing.T) {
	for _, c := range []struct {
		prefix, old, next string
		erased            bool
	}{
		{"room.", `"id"`, `"Id"`, true},
		{"chunk.", "a", "b", true},
		{"room.", "vicinity 1", "vicinity 2", false},
		{"room.", "", "", false},
	} {
		kv := &Memory{}
		must(t, write(t, kv, large("a")))
		keys, _ := kv.Keys(t.Context(), c.prefix)
		v := kv.values[keys[0]]
		kv.values[keys[0]] = storedValue{bytes.Replace(v.value, []byte(c.old), []byte(c.next), 1), v.revision}
		erased, err := EraseDamaged(t.Context(), kv, KeyOf(RoomPrefix, "here"))
		if left := len(kv.values); err != nil || erased != c.erased || (erased && left != 0) || (!erased && left != 4) {
			t.Errorf("%+v: erased is %v, %v, and %d keys are left", c, erased, err, left)
		}
	}
}
