package aoi

// exposure says which sensors can see an entity.
type exposure uint8

const (
	unseen  exposure = iota // none, and no query finds it
	hidden                  // those that see what is hidden, or have an override for it
	exposed                 // all
)

// SetHidden hides an entity from every sensor but those with [Range].SeesHidden or an override for it, or
// shows it again. Queries find it either way. Unlike an override for each sensor, this costs nothing per pair.
func (s *Space) SetHidden(e Entity, hide bool) error {
	if !s.hasEntity(e) {
		return noEntity(e)
	}
	wanted := exposed
	if hide {
		wanted = hidden
	}
	if en := &s.entities[e]; en.exposure != unseen && en.exposure != wanted {
		en.exposure, s.lister.hidingChanged = wanted, true
		s.touch(e, en)
	}
	return nil
}

func (r *Range) perceives(e exposure) bool { return e == exposed || e == hidden && r.SeesHidden }
