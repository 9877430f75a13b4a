package room

import "github.com/vicinity-runtime/vicinity/internal/unexported"

// plumbing has, as its methods, what the server needs of this package and a game does not. They stay out of the public API,
// which must be kept for good: other packages call them through live.Plumbing, which lists them.
type plumbing struct{}

func init() { unexported.Room = plumbing{} }
