package admin

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func FuzzBody(f *testing.F) {
	for _, body := range []string{`{"room":"a","reason":"b"}`, `{"room":1}`, `{"other":""}`, `null`, `{} {}`} {
		f.Add([]byte(body))
	}
	keys := []string{"room", "reason"}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(data))
		r.Header.Set("Content-Type", "application/json")
		body, err := readBody(httptest.NewRecorder(), r, keys)
		for key := range body {
			if err == nil && !slices.Contains(keys, key) {
				t.Fatalf("key %q was let through", key)
			}
		}
	})
}
