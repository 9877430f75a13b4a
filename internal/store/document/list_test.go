package document

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestListGoesOnAfterAKeyAndPastADamagedDocument(t *testing.T) {
	kv := &Memory{}
	var keys []string
	for i := range 5 {
		id := fmt.Sprint("player-", i)
		doc, err := ReadPlayer(t.Context(), kv, id)
		must(t, errors.Join(err, doc.Write(t.Context(), PlayerHead{ID: id}, []byte("coins"))))
		keys = append(keys, KeyOf(PlayerPrefix, id))
	}
	must(t, write(t, kv, large("a")))
	slices.Sort(keys)
	kv.values[keys[2]] = storedValue{[]byte("noise"), 1}

	var listed []string
	for doc, err := range List[PlayerHead](t.Context(), kv, PlayerPrefix, keys[0]) {
		must(t, deleteKey(t.Context(), kv, keys[3]))
		if refusal, damaged := errors.AsType[*Refusal](err); damaged {
			listed = append(listed, refusal.Name)
			continue
		}
		must(t, err)
		listed = append(listed, doc.key)
	}
	if want := []string{keys[1], nameOfKey(keys[2]), keys[4]}; !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}
}
