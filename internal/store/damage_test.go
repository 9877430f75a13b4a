package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/store/sqlite"
)

var damages = flag.Int("damages", 240, "how many seeded damages to try")

// agedWorld is a store whose records have been written, rewritten and erased, as a stop and as a crash leave it.
type agedWorld struct {
	stopped, crashed config.Store
	// records has nil for one that was erased.
	records map[string][]byte
}

func newAgedWorld(t *testing.T) agedWorld {
	const count = 120
	w := agedWorld{stopped: config.Store{Dir: t.TempDir()}, records: map[string][]byte{}}
	dice := rand.New(rand.NewPCG(1, 1))
	s := open(t, w.stopped)
	for step := range 2 * count {
		if step == 2*count-25 {
			// The database now has most writes, and the log will have the rest.
			s.Close()
			s = open(t, w.stopped)
		}
		id := fmt.Sprint("player-", dice.IntN(count))
		if step < count {
			id = fmt.Sprint("player-", step)
		}
		if step%11 == 0 {
			doc, err := document.ReadPlayer(t.Context(), s, id)
			must(t, errors.Join(err, doc.Erase(t.Context())))
			w.records[id] = nil
			continue
		}
		repeats := 1 + dice.IntN(30)
		if step == count+1 || step == count+2 {
			repeats = 8000
		}
		w.records[id] = bytes.Repeat(fmt.Appendf(nil, "step %d;", step), repeats)
		must(t, putRecord(t.Context(), s, id, w.records[id]))
	}
	w.crashed = copyOf(t, w.stopped.Dir)
	s.Close()
	return w
}

// damageFolder harms one file, and says how.
func damageFolder(t *testing.T, dir string, crashed bool, dice *rand.Rand) (how string) {
	const page = 4096
	name := databaseFile
	if crashed && dice.IntN(2) == 0 {
		name += sqlite.LogSuffix
	}
	if dice.IntN(30) == 0 {
		name = markFile
	}
	editFile(t, filepath.Join(dir, name), func(data []byte) []byte {
		at := dice.IntN(len(data))
		start := at / page * page
		switch dice.IntN(6) {
		case 0:
			how = fmt.Sprint("cut at ", at)
			return data[:at]
		case 1:
			how = fmt.Sprint("zeroed from ", start)
			clear(data[start:min(start+page, len(data))])
		case 2, 3:
			// The start of a page has its structure, where a flipped bit can hide rows.
			at = min(start+dice.IntN(40), len(data)-1)
			fallthrough
		case 4:
			how = fmt.Sprint("flipped at ", at)
			data[at] ^= 1 << dice.IntN(8)
		case 5:
			how = "flipped in 20 places"
			for range 20 {
				data[dice.IntN(len(data))] ^= 1 << dice.IntN(8)
			}
		}
		return data
	})
	return name + " " + how
}

func TestAfterSeededDamageEveryRecordIsIntactOrReported(t *testing.T) {
	w := newAgedWorld(t)
	outcomes := map[string]int{}
	for seed := range *damages {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			crashed := seed%2 == 1
			source := w.stopped
			if crashed {
				source = w.crashed
			}
			c := copyOf(t, source.Dir)
			t.Log(damageFolder(t, c.Dir, crashed, rand.New(rand.NewPCG(uint64(seed), 2))))
			w.checkBackup(t, c)
			outcomes[w.checkServer(t, c)]++
		})
	}
	t.Log(outcomes)
	// A -run flag may have picked only some of the seeds.
	ranAll := outcomes["all intact"]+outcomes["some refused"]+outcomes["store refused"] == *damages
	if ranAll && len(outcomes) < 3 {
		t.Errorf("the damages do not reach every outcome: %v", outcomes)
	}
}

// checkBackup fails unless a backup is refused or has every record as it was written.
func (w agedWorld) checkBackup(t *testing.T, c config.Store) {
	contents, err := Inspect(t.Context(), c, false, zerolog.Nop())
	if err != nil || len(contents.Problems()) > 0 {
		return
	}
	restored := &document.Memory{}
	must(t, contents.Snapshot.CopyTo(t.Context(), restored))
	for id, want := range w.records {
		if got, err := getRecord(t.Context(), restored, id); err != nil || !bytes.Equal(got, want) {
			t.Errorf("a backup that passed has %.20q for %s, %v; want %.20q", got, id, err, want)
		}
	}
}

// checkServer fails if a record reads as new or as stale, or is left out of a listing without an error.
func (w agedWorld) checkServer(t *testing.T, c config.Store) (outcome string) {
	s, err := Open(t.Context(), c, zerolog.Nop())
	if err != nil {
		return "store refused"
	}
	defer s.Close()
	// A server goes on writing to a damaged file, which must not cover the damage up.
	for i := range 3 {
		_ = putRecord(t.Context(), s, fmt.Sprint("newcomer-", i), make([]byte, 3000))
	}
	keys, unlisted := s.Keys(t.Context(), document.PlayerPrefix)
	listed := map[string]bool{}
	for _, key := range keys {
		listed[key] = true
	}
	outcome = "all intact"
	for id, want := range w.records {
		got, err := getRecord(t.Context(), s, id)
		if _, refused := errors.AsType[*document.Refusal](err); refused {
			wantError(t, err, fmt.Sprintf("the record of player %q is damaged", id))
			outcome = "some refused"
		} else if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s has %.20q, %v; want %.20q", id, got, err, want)
		}
		if unlisted == nil && listed[document.KeyOf(document.PlayerPrefix, id)] != (want != nil) {
			t.Errorf("the listing is wrong about %s", id)
		}
	}
	return outcome
}
