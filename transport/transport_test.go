package transport

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCloseReason(f *testing.F) {
	f.Add("kicked", "no: never")
	f.Add("x", strings.Repeat("🙂", 40))
	f.Add("", "\xff")
	f.Fuzz(func(t *testing.T, code, message string) {
		reason := CloseError{code, message}
		text := reason.text()
		if len(text) > maxCloseText || !utf8.ValidString(text) {
			t.Fatalf("%q cannot go in a close frame", text)
		}
		got := parseClose(closeStatus, text)
		if got.Code == "" {
			t.Fatalf("%q gave no code", text)
		}
		if text == reason.Error() && code != "" && !strings.Contains(code, ":") && *got != reason {
			t.Fatalf("%v came back as %v", reason, got)
		}
	})
}
