package gateway

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// gatherTime is how long a party waits for the steps that are ahead of it in its members' sessions.
const gatherTime = 10 * time.Second

// party is a transfer of several players, all or none. Each member's session stops at a step, so that no join,
// drop or login changes its seat. One task then reserves seats for all, and each step goes on as a lone transfer does.
type party struct {
	gateway *Gateway
	members []*member
	// decided is closed once refusal is set, or else every member's reserved.
	decided chan struct{}
	refusal error
}

// member is one player of a party.
type member struct {
	party *party
	seat  *seat
	// stopped is closed by the session's step, once it has set present and the join's address.
	stopped chan struct{}
	present bool
	join    cluster.Join

	reserved *cluster.Seat
}

// TransferParty is called by the room when game code moves several players together. It makes the seat a live.PartyOccupant.
func (t *seat) TransferParty(occupants []room.Occupant, applicants []room.Applicant) bool {
	g := t.session.gateway
	p := &party{gateway: g, decided: make(chan struct{})}
	for i, occupant := range occupants {
		held, ok := occupant.(*seat)
		if !ok {
			return false
		}
		join := cluster.Join{Applicant: applicants[i], Seated: true}
		p.members = append(p.members, &member{party: p, seat: held, join: join, stopped: make(chan struct{})})
	}
	// Under one hold of the lock, parties are in the same order in every session, so that none waits for another.
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, m := range p.members {
		m.seat.onward.Store(new(m.travel))
		m.seat.session.addStep(m.step)
	}
	g.scheduler.Go(p.decide)
	return true
}

func (m *member) step() {
	s := m.seat.session
	switch {
	case m.present:
		// The join hook closed its room, so the step of that join has travelled already.
	case s.seat != m.seat:
		close(m.stopped)
	default:
		if refusal := m.travel(0); refusal != nil {
			m.seat.reportIfStranded(refusal)
		}
	}
}

// travel is the member's transfer. Only its session's running step may call it.
func (m *member) travel(ref uint64) error {
	return m.seat.session.move(m.join.Applicant, m.awaitSeat, ref)
}

// awaitSeat is the member's reserver. It stops the session until every member has a seat, or the party is refused.
func (m *member) awaitSeat(j *cluster.Join) (*cluster.Seat, error) {
	m.present, m.join.Address = true, j.Address
	close(m.stopped)
	_ = m.party.gateway.scheduler.Wait(context.Background(), m.party.decided) // That context never ends.
	if m.party.refusal != nil {
		return nil, m.party.refusal
	}
	// A member whose arrival is tried again must not be matched to another room.
	j.ID, j.Create = m.reserved.RoomID(), wire.CreateNever
	return m.reserved, nil
}

func (p *party) decide() {
	defer close(p.decided)
	p.refusal = p.reserve()
	if p.refusal != nil {
		p.members[0].seat.TransferFailed(p.refusal)
	}
}

// reserve gets every member a seat, or none.
func (p *party) reserve() error {
	if err := p.gather(); err != nil {
		return err
	}
	join := p.members[0].join
	for _, m := range p.members[1:] {
		join.Companions = append(join.Companions, m.join)
	}
	reserved, err := p.gateway.router.Reserve(join)
	if err != nil {
		return err
	}
	if err := p.checkMembers(); err != nil {
		reserved.LeaveAll(room.AsError(err))
		return err
	}
	for i, seat := range reserved.Members() {
		p.members[i].reserved = seat
	}
	return nil
}

// gather waits until every member's session has stopped.
func (p *party) gather() error {
	g := p.gateway
	ctx, cancel := g.scheduler.WithTimeout(context.Background(), gatherTime)
	defer cancel()
	for _, m := range p.members {
		if g.scheduler.Wait(ctx, m.stopped) != nil {
			return g.refuse(wire.Overloaded, "player %q of the party is still waiting for an earlier join", m.seat.session.id)
		}
	}
	return p.checkMembers()
}

// checkMembers fails if one has left its room, unless that is because the room has closed behind the party.
func (p *party) checkMembers() error {
	for _, m := range p.members {
		if !m.present || m.seat.ended.Load() != nil && !m.seat.endedWith(wire.Moved) {
			return p.gateway.refuse(wire.PlayerNotFound, "player %q of the party has left the room", m.seat.session.id)
		}
	}
	return nil
}
