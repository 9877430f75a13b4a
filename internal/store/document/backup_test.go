package document

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestBackupOfADamagedStoreStillTellsOfItsLosses(t *testing.T) {
	contents, err := ReadBackup(strings.NewReader(`{"vicinityBackup":1,"keys":0,"losses":["it has lost its last 3 writes"]}`))
	must(t, err)
	if problems := Describe(contents.Problems(), 10); !strings.Contains(problems, "its last 3 writes") {
		t.Errorf("the problems are %q", problems)
	}
}

func TestBackupThatIsNotWholeIsRefused(t *testing.T) {
	s := Snapshot{"room.a": []byte("one"), "room.b": []byte("two")}
	var file bytes.Buffer
	must(t, (&Contents{Snapshot: s}).Encode(&file))
	text := file.String()
	if got, err := DecodeSnapshot(&file); err != nil || !reflect.DeepEqual(got, s) {
		t.Fatalf("%v, %v", got, err)
	}
	for changed, want := range map[string]string{
		"":                                   "not a backup",
		text[:strings.LastIndex(text, "{")]:  "it has 1 keys, and should have 2",
		strings.Replace(text, ".a", ".c", 1): "damaged",
		strings.Replace(text, ":1", ":2", 1): "format 2",
	} {
		if _, err := DecodeSnapshot(strings.NewReader(changed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRestoreThatWasCutShortIsNotServedAndCanBeRunAgain(t *testing.T) {
	s, kv := Snapshot{"room.a": []byte("one"), "room.b": []byte("two")}, &Memory{}
	if s.Restore(t.Context(), dyingAfter(kv, 2)) == nil || CheckWhole(t.Context(), kv) == nil {
		t.Fatal("half a world passes for a whole one")
	}
	must(t, s.Restore(t.Context(), kv))
	must(t, CheckWhole(t.Context(), kv))
	if len(kv.values) != 2 || s.Restore(t.Context(), kv) == nil {
		t.Errorf("the store has %d keys, or was restored over", len(kv.values))
	}
}

func TestProblemsNameEachDamagedDocumentOfABackup(t *testing.T) {
	kv := &Memory{}
	must(t, write(t, kv, large("a")))
	for _, id := range []string{"ada", "bob", "cy"} {
		doc, err := ReadPlayer(t.Context(), kv, id)
		must(t, errors.Join(err, doc.Write(t.Context(), PlayerHead{ID: id}, []byte("coins"))))
	}
	s := Snapshot{}
	for key, v := range kv.values {
		if !strings.HasSuffix(key, ".1") {
			s[key] = v.value
		}
	}
	bob, cy := KeyOf(PlayerPrefix, "bob"), KeyOf(PlayerPrefix, "cy")
	s[bob] = bytes.Replace(s[bob], []byte("coins"), []byte("corns"), 1)
	s[cy] = bytes.Replace(s[cy], []byte(`"cy"`), []byte(`"di"`), 1)
	var file bytes.Buffer
	must(t, (&Contents{Snapshot: s}).Encode(&file))
	contents, err := ReadBackup(&file)
	must(t, err)

	problems := contents.Problems()
	text := Describe(problems, 10)
	for _, want := range []string{`saved room "here" is damaged`, `the record of player "bob" is damaged`, "record at key " + cy} {
		if !strings.Contains(text, want) || len(problems) != 3 || !contents.Faithful() {
			t.Errorf("want %q and two more in\n%s", want, text)
		}
	}
}
