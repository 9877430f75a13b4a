package admin_test

import (
	"net/http"
	"testing"
)

func TestOnlyThisMachineOrTheTokenIsAdmittedAndNoOtherOrigin(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdef"
	open, locked := start(t, nil), start(t, map[string]string{"admin.token": token})
	bearer := func(more ...string) []string { return append(more, "Authorization", "Bearer "+token) }
	for _, c := range []struct {
		to      node
		headers []string
		want    int
	}{
		{open, nil, 200},
		{open, []string{"Host", "localhost:1", "Origin", "http://localhost:1"}, 200},
		{open, []string{"Sec-Fetch-Site", "none"}, 200},
		{open, []string{"Origin", open.URL()}, 403},
		{open, []string{"Origin", "null"}, 403},
		{open, []string{"Sec-Fetch-Site", "same-site"}, 403},
		{open, []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{open, []string{"Host", "rebound.test", "Origin", "http://rebound.test", "Sec-Fetch-Site", "same-origin"}, 403},
		{open, []string{"X-Forwarded-For", "192.0.2.1"}, 403},
		{locked, nil, 401},
		{locked, []string{"Authorization", "Bearer " + token[1:]}, 401},
		{locked, []string{"Authorization", "Basic " + token}, 401},
		{locked, bearer(), 200},
		{locked, bearer("Origin", "https://ops.test", "Sec-Fetch-Site", "same-origin", "X-Forwarded-For", "192.0.2.1"), 200},
		{locked, bearer("Origin", "https://other.test"), 403},
	} {
		for path, body := range map[string]string{"/metrics": "", "/debug/pprof/heap": "", "/api/rooms": "", "/api/announce": `{"text": "x"}`} {
			if status, text := c.to.fetch(path, body, c.headers...); status != c.want {
				t.Errorf("%s with %q: got %d %.100q, want %d", path, c.headers, status, text, c.want)
			}
		}
	}
	if status, _ := open.fetch("/api/drain", "{}", "Content-Type", "text/plain"); status != http.StatusBadRequest {
		t.Errorf("what a form can send got %d", status)
	}
	locked.ok("/", "")
}
