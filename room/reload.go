package room

import "github.com/vicinity-runtime/vicinity/internal/wire"

// Unload is Detach for a page that has closed. The seat is held for the config's reload time, or freed if there is none.
func (plumbing) Unload(d *Driver, p *Player) {
	r := d.r
	if p.status != seated || r.config.Reload == 0 {
		d.Leave(p, problem(wire.LeftOnPurpose, "the page was closed"))
		return
	}
	r.receive(p)
	p.unlink()
	p.unloaded, p.due = true, 0
	r.holdFor(p, r.config.Reload)
	r.settle()
}

// endUnload prepares a seat for an attachment. A new page knows nothing of the last, so its commands and messages are
// numbered afresh. The same page may resume instead, if its browser closed the socket for a navigation that did not happen.
func (p *Player) endUnload(a Attachment) {
	if p.unloaded && !a.Resumed {
		p.commands, p.replay = 0, replay{}
	}
	p.unloaded = false
}
