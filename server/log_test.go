package server

import (
	"io"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
)

func TestLogIsJSONOffATerminalUnlessTextIsChosen(t *testing.T) {
	for format, want := range map[string]string{"auto": `{"level":"warn","name":"a\nb"`, "text": `WRN shown name="a\nb"`} {
		var out syncBuffer
		log, queue := newLog(config.Log{Level: "warn", Format: format}, &out)
		log.Info().Msg("hidden")
		log.Warn().Str("name", "a\nb").Msg("shown")
		queue.close()
		if got := out.String(); !strings.Contains(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%s: %q", format, got)
		}
	}
}

func TestUnreadLogBlocksNobodyAndOwnsUpToWhatItDropped(t *testing.T) {
	reader, writer := io.Pipe()
	log, queue := newLog(config.Log{Level: "info", Format: "json"}, writer)
	for range 2 * maxLogLines {
		log.Info().Msg("line")
	}
	go func() {
		queue.close()
		writer.Close()
	}()
	if all, _ := io.ReadAll(reader); !strings.Contains(string(all), "lines were dropped") {
		t.Error("the drop went unreported")
	}
}

func TestOnlyCountersThatGrewAreLogged(t *testing.T) {
	var out strings.Builder
	before := map[string]uint64{"a": 1, "b": 2}
	logGrowth(zerolog.New(&out), before, before)
	logGrowth(zerolog.New(&out), before, map[string]uint64{"a": 1, "b": 5})
	if want := `{"level":"warn","b":3,"message":"refused in the last minute"}` + "\n"; out.String() != want {
		t.Errorf("got %s", &out)
	}
}
