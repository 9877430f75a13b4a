package pionrtc

import (
	"encoding/binary"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/stun/v4"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

// challengeRetry is the least time between challenges to one address.
const challengeRetry = 200 * time.Millisecond

// proofs holds each address of one client to its allowance until the client has shown that it receives
// there. pion itself sends to whichever address a check nominates.
//
// As a rule the proof is that the channel opens, since the handshake went to one address alone. A client
// that changes its address must answer a check of ours, as every full ICE agent does (RFC 8445 section 7.3).
type proofs struct {
	username, password string // of our checks
	// current is the proven address that was last sent to. Nearly every packet is to or from it, and needs no lock.
	current atomic.Pointer[netip.AddrPort]

	mu     sync.Mutex
	byAddr map[netip.AddrPort]*proof // no more than the mux binds to the route
	opened bool
}

// proof is what is known of one address.
type proof struct {
	allowance rtc.Allowance
	proven    bool
	used      bool // pion has sent this address something other than STUN
	challenge [stun.TransactionIDSize]byte
	asked     time.Time
}

func newProofs(local, remote rtc.Description) *proofs {
	return &proofs{username: remote.Ufrag + ":" + local.Ufrag, password: remote.Pwd, byAddr: map[netip.AddrPort]*proof{}}
}

// received notes a packet from an address, and returns a challenge to send there if one is due.
func (ps *proofs) received(packet []byte, from netip.AddrPort) (challenge []byte) {
	if ps.isCurrent(from) {
		return nil
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byAddr[from]
	if p == nil {
		p = &proof{challenge: stun.NewTransactionID()}
		ps.byAddr[from] = p
	}
	if p.proven {
		return nil
	}
	if response := (stun.Message{Raw: packet}); response.Decode() == nil && response.TransactionID == p.challenge {
		p.proven = true
		return nil
	}
	p.allowance.Earn(len(packet))
	if !ps.opened || !p.used || time.Since(p.asked) < challengeRetry {
		return nil
	}
	challenge = ps.newCheck(p.challenge)
	if !p.allowance.Spend(len(challenge)) {
		return nil
	}
	p.asked = time.Now()
	return challenge
}

// maySend reports whether a packet may go to an address.
func (ps *proofs) maySend(packet []byte, to netip.AddrPort) bool {
	if ps.isCurrent(to) {
		return true
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byAddr[to]
	if p == nil {
		return false
	}
	p.used = p.used || !stun.IsMessage(packet)
	if p.proven {
		ps.current.Store(new(to))
	}
	return p.proven || p.allowance.Spend(len(packet))
}

func (ps *proofs) isCurrent(addr netip.AddrPort) bool {
	current := ps.current.Load()
	return current != nil && *current == addr
}

// channelOpened proves the address of the handshake, if there was only one.
func (ps *proofs) channelOpened() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.opened = true
	var used []*proof
	for _, p := range ps.byAddr {
		if p.used {
			used = append(used, p)
		}
	}
	if len(used) == 1 {
		used[0].proven = true
	}
}

// newCheck makes a check from the controlled side (RFC 8445 section 7.1). It cannot fail for the
// credentials that rtc.ParseOffer admits.
func (ps *proofs) newCheck(id [stun.TransactionIDSize]byte) []byte {
	return stun.MustBuild(
		stun.BindingRequest, stun.NewTransactionIDSetter(id), stun.NewUsername(ps.username),
		stun.RawAttribute{Type: stun.AttrPriority, Value: binary.BigEndian.AppendUint32(nil, rtc.PeerReflexivePriority)},
		stun.RawAttribute{Type: stun.AttrICEControlled, Value: make([]byte, 8)},
		stun.NewShortTermIntegrity(ps.password), stun.Fingerprint,
	).Raw
}
