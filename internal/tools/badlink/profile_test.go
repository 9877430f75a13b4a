package badlink

import (
	"strings"
	"testing"
	"time"
)

func TestParseTakesAnyPartsAndNamesMistakes(t *testing.T) {
	if p, err := Parse("loss=2.5%, latency=80ms"); err != nil || p != (Profile{Latency: 80 * time.Millisecond, Loss: 0.025}) {
		t.Errorf("got %+v, %v", p, err)
	}
	for text, want := range map[string]string{
		"100ms":       "write it like latency=",
		"latency=100": "a time with its unit",
		"latency=3s":  "from 0ms to 2s",
		"jitter=-1ms": "from 0ms to 1s",
		"loss=0.05":   "a percentage with its sign",
		"loss=51%":    "from 0% to 50%",
		"loss=NaN%":   "from 0% to 50%",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
