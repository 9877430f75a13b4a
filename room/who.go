package room

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Who says which players may do something. Make one with [Anyone], [SignedIn], [HostOnly], [HasClaims] or [Nobody].
//
// The zero value is unset. Its methods allow nobody, but some settings, such as Admit in [Config], take it to mean
// anyone.
type Who struct {
	// word is empty for a rule that has claims, and for one that is unset.
	word   string
	claims map[string]string
}

// Anyone allows every player.
func Anyone() Who { return Who{word: "anyone"} }

// SignedIn allows every player who is not a guest.
func SignedIn() Who { return Who{word: "signed_in"} }

// HostOnly allows the host of the room.
func HostOnly() Who { return Who{word: "host"} }

// Nobody allows no player.
func Nobody() Who { return Who{word: "nobody"} }

// HasClaims allows a player whose token has all of these claims. A claim that is a list matches if it contains
// the value. A number or a boolean matches the way that it is written, such as "3" or "true".
func HasClaims(claims map[string]string) Who { return Who{claims: maps.Clone(claims)} }

// IsZero reports whether the rule is unset.
func (w Who) IsZero() bool { return w.word == "" && len(w.claims) == 0 }

// Equal reports whether two rules are the same, as in who.Equal(room.HostOnly()).
func (w Who) Equal(other Who) bool { return w.word == other.word && maps.Equal(w.claims, other.claims) }

// Claims returns what HasClaims was given, or nil for a rule of another kind.
func (w Who) Claims() map[string]string { return maps.Clone(w.claims) }

// String returns the rule's word in the config file, such as "signed_in", or else its claims. It is empty if the rule is unset.
func (w Who) String() string {
	if len(w.claims) == 0 {
		return w.word
	}
	return "{" + strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(w.claims), "map["), "]") + "}"
}

// Allows reports whether the rule allows a player who is in a room.
func (w Who) Allows(p *Player) bool {
	if w.word == HostOnly().word {
		return p.room.host == p
	}
	return w.AllowsIdentity(p.arrival.Identity)
}

// AllowsIdentity is Allows for a player outside any room, as in an HTTP handler. Nobody is the host there.
func (w Who) AllowsIdentity(who Identity) bool {
	switch w.word {
	case Anyone().word:
		return true
	case SignedIn().word:
		return !strings.HasPrefix(who.ID, wire.GuestMark)
	}
	for name, want := range w.claims {
		if !who.hasClaim(name, want) {
			return false
		}
	}
	return len(w.claims) > 0
}

func (i Identity) hasClaim(name, want string) bool {
	matches, rounded := claimMatches(i.Claims[name], want)
	var exact wire.Object
	if rounded && i.exactClaims != nil && exact.UnmarshalJSON(i.exactClaims) == nil {
		matches, _ = claimMatches(exact[name], want)
	}
	return matches
}

// claimMatches also reports whether it has met a number that a float64 may have rounded.
func claimMatches(claim any, want string) (matches, rounded bool) {
	switch v := reflect.ValueOf(claim); {
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			itemMatches, itemRounded := claimMatches(item.Interface(), want)
			matches, rounded = matches || itemMatches, rounded || itemRounded
		}
		return matches, rounded
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, 64) == want, math.Abs(v.Float()) >= 1<<53
	case v.Kind() == reflect.String, v.Kind() == reflect.Bool, v.CanInt(), v.CanUint():
		return fmt.Sprint(claim) == want, false
	}
	return false, false
}
