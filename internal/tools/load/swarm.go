// Package load is `vicinity load`: a swarm of players that speak the real protocol and walk about.
//
// It does not use package client, which keeps a history of each entity for drawing. A bot decodes, applies and
// acknowledges all that it is sent, but holds only the newest pose, so that a million entities in views stay cheap.
package load

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/transport"
)

// The values of Options.Transport.
const (
	WebRTC    = "webrtc"
	WebSocket = "websocket"
)

// maxJoining bounds the players that are between dialling and playing.
const maxJoining = 256

// Options describes a swarm.
type Options struct {
	// URL is like "ws://127.0.0.1:8080/ws".
	URL      string
	RoomType string
	// RoomID names one room. Without it, players take any seat.
	RoomID    string
	Players   int
	Transport string
	// Ramp is how many players start to join each second.
	Ramp int
	// Speed is in lengths per second. 0 is half the room's max_speed, or 6 if it has none.
	Speed float64
	// Spread sends each player to a place of its own within the bounds. Gather, if set, keeps them all near a point on the ground.
	Spread bool
	Gather *[2]float64
	// Input is what players send in a room that takes inputs. The zero value is DefaultInput.
	Input Template
	// Props are those that each player joins with, if any.
	Props Props
	// Token returns that of a player, numbered from 0. If it is nil, they are guests.
	Token func(player int) (string, error)
	// RewriteCandidate is that of transport.DialOptions.
	RewriteCandidate func(netip.AddrPort) netip.AddrPort
}

// Swarm is a set of players. It must be closed.
type Swarm struct {
	options  Options
	dialer   *transport.Dialer
	began    time.Time
	bots     []bot
	counters counters

	ramped  chan struct{}
	cancel  context.CancelFunc
	closing atomic.Bool
	running sync.WaitGroup

	mu      sync.RWMutex
	numbers map[string]int32 // by player id
}

// Start returns once the first player is in its room, or says why it is not. The others follow until ctx is done.
func Start(ctx context.Context, o Options) (*Swarm, error) {
	engine := "off"
	if o.Transport == WebRTC {
		engine = "lean"
	}
	if o.Input == nil {
		o.Input, _ = ParseTemplate(DefaultInput)
	}
	dialer, err := transport.NewDialer(transport.DialOptions{Engine: engine, RewriteCandidate: o.RewriteCandidate})
	if err != nil {
		return nil, err
	}
	s := &Swarm{
		options: o, dialer: dialer, began: time.Now(), bots: make([]bot, o.Players),
		ramped: make(chan struct{}), numbers: map[string]int32{},
	}
	for i := range s.bots {
		s.bots[i].init(s, i)
	}
	ctx, s.cancel = context.WithCancel(ctx)
	first := &s.bots[0]
	if err := first.join(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot join %q at %s: %w", o.RoomType, o.URL, err)
	}
	s.running.Go(func() { s.pace(ctx, first.interval()) })
	s.running.Go(func() { s.ramp(ctx) })
	return s, nil
}

func (s *Swarm) now() time.Duration { return time.Since(s.began) }

func (s *Swarm) ramp(ctx context.Context) {
	defer close(s.ramped)
	var joining sync.WaitGroup
	defer joining.Wait()
	joining.Go(func() { s.bots[0].settle(ctx) })
	places := make(chan struct{}, maxJoining)
	start := time.Now()
	for i := 1; i < len(s.bots); i++ {
		if !sleep(ctx, time.Until(start.Add(time.Duration(i)*time.Second/time.Duration(s.options.Ramp)))) {
			return
		}
		places <- struct{}{}
		joining.Go(func() {
			defer func() { <-places }()
			switch err := s.bots[i].join(ctx); {
			case err == nil:
				s.bots[i].settle(ctx)
			case !errors.Is(err, context.Canceled):
				s.counters.failed.Add(1)
				s.counters.note("join", err)
			}
		})
	}
}

// phases is how many parts of the swarm take turns within a tick. Real players' clocks are not aligned,
// and a server that heard from all at once would be woken less than it will be.
const phases = 25

// pace steps every bot once per interval.
func (s *Swarm) pace(ctx context.Context, interval time.Duration) {
	var p probe
	due := s.now()
	for turn := 0; ctx.Err() == nil; turn++ {
		due += interval / phases
		time.Sleep(due - s.now())
		now := s.now()
		if now-due > interval {
			// Steps sent in a bunch to catch up would look like cheating.
			due = now
		}
		for i := turn % phases; i < len(s.bots); i += phases {
			s.bots[i].step(now, &p)
		}
	}
}

// sleep reports whether ctx outlasted it.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Ramped is closed once every player has joined or failed to, and has its data channel or has waited long enough for it.
func (s *Swarm) Ramped() <-chan struct{} { return s.ramped }

// Close frees every seat, and waits for the swarm's goroutines.
func (s *Swarm) Close() {
	s.closing.Store(true)
	s.cancel()
	s.running.Wait()
	for i := range s.bots {
		s.bots[i].leave()
	}
	// Its errors are about sockets that are no longer needed.
	_ = s.dialer.Close()
}

func (s *Swarm) register(id string, number int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbers[id] = number
}

// ownerOf returns the owner of a slot that holds this player's entity.
func (s *Swarm) ownerOf(id string) int32 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if number, ours := s.numbers[id]; ours {
		return number + 1
	}
	return stranger
}
