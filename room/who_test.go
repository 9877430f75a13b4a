package room

import "testing"

func TestWhoMatchesWordsAndClaims(t *testing.T) {
	ada, err := Identity{ID: "ada"}.WithClaims([]byte(`{"role":["mod","vip"],"level":3,"paid":true,"steam":76561198000000001,"about":{"role":"x"}}`))
	if err != nil {
		t.Fatal(err)
	}
	guest, typed := Identity{ID: "~abc"}, Identity{ID: "bob", Claims: map[string]any{"role": []string{"vip"}, "level": 3}}
	type claims = map[string]string
	for _, c := range []struct {
		who               Who
		ada, guest, typed bool
	}{
		{Who{}, false, false, false},
		{Nobody(), false, false, false},
		{HostOnly(), false, false, false},
		{HasClaims(nil), false, false, false},
		{Anyone(), true, true, true},
		{SignedIn(), true, false, true},
		{HasClaims(claims{"role": "vip", "level": "3"}), true, false, true},
		{HasClaims(claims{"role": "vip", "level": "4"}), false, false, false},
		{HasClaims(claims{"paid": "true"}), true, false, false},
		{HasClaims(claims{"steam": "76561198000000001"}), true, false, false},
		{HasClaims(claims{"steam": "76561198000000000"}), false, false, false},
		{HasClaims(claims{"missing": "<nil>"}), false, false, false},
		{HasClaims(claims{"about": "map[role:x]"}), false, false, false},
	} {
		got := [3]bool{c.who.AllowsIdentity(ada), c.who.AllowsIdentity(guest), c.who.AllowsIdentity(typed)}
		if want := [3]bool{c.ada, c.guest, c.typed}; got != want {
			t.Errorf("%q allows %v, and should allow %v", c.who, got, want)
		}
	}
}

func TestWhoEqualsOnlyTheSameRule(t *testing.T) {
	rules := func() []Who {
		return []Who{
			{}, Anyone(), SignedIn(), HostOnly(), Nobody(),
			HasClaims(map[string]string{"role": "mod"}),
			HasClaims(map[string]string{"role": "mod", "team": "red"}),
			HasClaims(map[string]string{"role": "mod team:red"}),
		}
	}
	for i, a := range rules() {
		for j, b := range rules() {
			if a.Equal(b) != (i == j) {
				t.Errorf("rule %d %q equals rule %d %q: %v", i, a, j, b, a.Equal(b))
			}
		}
	}
}
