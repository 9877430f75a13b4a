package dev

import (
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
)

// status is what pages are told.
type status struct {
	// Problem is shown over the page, unless it is empty.
	Problem string `json:"problem"`
	// World changes when pages have lost their rooms, and so must reload.
	World string `json:"world"`
	// Page changes with the files that are served. It is empty while that is not known.
	Page string `json:"page"`
}

// maxProblem is the bytes of a problem that pages are shown. The terminal has all of it.
const maxProblem = 16 << 10

// statusBoard keeps the status, and passes it to whichever process has the port. It is safe for concurrent use.
type statusBoard struct {
	mu sync.Mutex
	// failure is why the latest edit is not running, and fault the latest error in the log of the server that is.
	failure, fault string
	// roomsLost says that a room or the whole server has failed since pages were last reloaded.
	roomsLost bool
	world     string
	show      func(status)
}

func newStatusBoard() *statusBoard { return &statusBoard{world: rand.Text(), show: func(status) {}} }

func (b *statusBoard) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	problem := cmp.Or(b.failure, b.fault)
	b.show(status{Problem: problem[:min(len(problem), maxProblem)], World: b.world})
}

func (b *statusBoard) showOn(show func(status)) { b.update(func() { b.show = show }) }
func (b *statusBoard) fail(text string)         { b.update(func() { b.failure = text }) }
func (b *statusBoard) noteCrash()               { b.update(func() { b.roomsLost = true }) }

// noteFault shows an error from the server's log. Once a panic is shown, only another panic replaces it, since the
// errors that follow one are usually its effects.
func (b *statusBoard) noteFault(text string) {
	b.update(func() {
		panicked := strings.Contains(text, "panic")
		if panicked || !b.roomsLost {
			b.fault, b.roomsLost = text, panicked
		}
	})
}

// clear is for a server that is about to start. Pages hear of it from that server, so that they do not reload into the gap.
func (b *statusBoard) clear(afresh bool) {
	b.update(func() {
		if afresh || b.roomsLost {
			b.world = rand.Text()
		}
		b.failure, b.fault, b.roomsLost, b.show = "", "", false, func(status) {}
	})
}
