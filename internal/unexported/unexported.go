// Package unexported carries plumbing out of a public package without adding to its API, which must be kept for good.
package unexported

// Room is set by package room. Use it as live.Plumbing, which lists its methods.
var Room any

// DefaultSearchBudget is what a room.MapConfig's SearchBudget of 0 stands for.
const DefaultSearchBudget = 100_000

// NoRules is the state of a room type for which the server has no Go code.
type NoRules struct{}
