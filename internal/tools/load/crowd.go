package load

import (
	"math"
	"math/bits"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// crowd is what a bot holds of its crowd: for each block, how many it had and when.
type crowd struct {
	blocks []crowdBlock
	// count includes the entities in view, and the bot's own.
	count int
}

type crowdBlock struct {
	tick    uint64
	members int
}

// apply returns how many members a packet has refreshed, and how many of those had waited at most period ticks.
func (c *crowd) apply(tick uint64, sections []wire.CrowdSection, period uint64) (refreshed, timely int) {
	for i := range sections {
		section := &sections[i]
		if missing := int(section.Block) + 1 - len(c.blocks); missing > 0 {
			c.blocks = append(c.blocks, make([]crowdBlock, missing)...)
		}
		block, members := &c.blocks[section.Block], bits.OnesCount64(section.Mask)
		if tick <= block.tick {
			continue
		}
		if block.tick != 0 {
			refreshed += members
			if tick-block.tick <= period {
				timely += members
			}
		}
		c.count += members - block.members
		*block = crowdBlock{tick, members}
	}
	return refreshed, timely
}

func (b *bot) applyCrowd(p []byte) error {
	counts := &b.swarm.counters
	scratch, ok := counts.sections.Get().(*[]wire.CrowdSection)
	if !ok {
		scratch = new([]wire.CrowdSection)
	}
	defer counts.sections.Put(scratch)
	var head wire.CrowdHead
	var err error
	*scratch, err = wire.DecodeCrowd(p, &head, (*scratch)[:0])
	if err != nil || !b.live || head.Epoch != b.room.Epoch || b.room.CrowdRate <= 0 {
		return err
	}
	period := uint64(math.Round(float64(b.room.TickRate) / b.room.CrowdRate))
	refreshed, timely := b.view.crowd.apply(head.Tick, *scratch, period)
	counts.crowdRefreshed.Add(uint64(refreshed))
	counts.crowdTimely.Add(uint64(timely))
	return nil
}
