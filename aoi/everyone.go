package aoi

// everyone shows all to all: it is one cell.
type everyone struct{ cellMap }

func (*everyone) Exact() bool { return false }

func (x *everyone) Place(e Entity, _ Vec) { x.put(e, cellKey{}) }

func (x *everyone) Watch(id Sensor, _ Vec, _ Range) bool {
	if x.subscribed(id, window{}) {
		return x.news(id)
	}
	x.subscribe(id, window{}, nil)
	return true
}
