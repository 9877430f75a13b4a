package lean

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

func TestDialerFindsTheCandidateThatAnswers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	deaf := loopback()
	defer deaf.Close()
	server, client := signal(t, r.engine, r.dialer, nil, func(d *rtc.Description) {
		d.Candidates = append([]netip.AddrPort{rtc.LocalAddr(deaf)}, d.Candidates...)
	})
	awaitOpen(t, server, client)
	client.reaches(t, server, "up")
}

func TestAcceptRefusesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	offer, p, _ := r.dialer.Offer(newEnd(r.dialer))
	answer, foreign, _ := r.engine.Answer(offer, newEnd(r.engine))
	if r.dialer.Accept(p, "nonsense") == nil || r.dialer.Accept(foreign, answer) == nil {
		t.Error("a bad answer or another's peer was accepted")
	}
	if err := r.dialer.Accept(p, answer); err != nil {
		t.Errorf("the real answer gave %v", err)
	}
	if r.dialer.Accept(p, answer) == nil {
		t.Error("a second answer was accepted")
	}
	p.Close()
	if err := r.dialer.Accept(p, answer); !errors.Is(err, rtc.ErrClosed) {
		t.Errorf("a closed peer gave %v", err)
	}
}
