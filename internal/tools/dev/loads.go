package dev

import (
	"net/http"
	"sync"
	"time"
)

const (
	// loadPause is how long no page or script must have been asked for, before no page counts as loading.
	loadPause = 500 * time.Millisecond
	// longestLoad is how long a restart waits for such a pause, at most.
	longestLoad = 3 * time.Second
)

// pageLoads keeps a server from stopping under a page that is loading, as when a script and the config are saved one after the other.
// Such a page would miss a file or its first connection, and could not recover. It is safe for concurrent use.
type pageLoads struct {
	mu     sync.Mutex
	latest time.Time
}

// note says that a page is loading, or has been told to.
func (l *pageLoads) note() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = time.Now()
}

func (l *pageLoads) pauseLeft() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.latest.Add(loadPause))
}

// wait returns once no page is loading, or after longestLoad.
func (l *pageLoads) wait() {
	for end := time.Now().Add(longestLoad); ; {
		wait := min(l.pauseLeft(), time.Until(end))
		if wait <= 0 {
			return
		}
		time.Sleep(wait)
	}
}

// watch notes the requests that browsers make while they load a page.
func (l *pageLoads) watch(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Sec-Fetch-Dest") {
		case "document", "iframe", "script":
			l.note()
		}
		routes.ServeHTTP(w, r)
	})
}
