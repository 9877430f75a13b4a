package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAdminNeedsAGoodTokenBeyondLoopbackAndNeverShowsIt(t *testing.T) {
	const token = "0123456789abcdef"
	for _, c := range []struct{ listen, token, want string }{
		{"off", "", "<nil>"},
		{"[::1]:0", "", "<nil>"},
		{":9090", token, "<nil>"},
		{":9090", "", "VICINITY_ADMIN_LISTEN: admin.listen: :9090 is open to other machines"},
		{"false", "", "is not HOST:PORT, like 127.0.0.1:8080, nor off"},
		{"", token[1:], "VICINITY_ADMIN_TOKEN: admin.token: is 15 bytes"},
		{"", token + "\n", "no space or line end"},
		{"", "(redacted)", "stand-in"},
	} {
		var printed strings.Builder
		loaded, err := Load(Sources{Environ: []string{"VICINITY_ADMIN_LISTEN=" + c.listen, "VICINITY_ADMIN_TOKEN=" + c.token}})
		if err == nil {
			err = loaded.Print(&printed)
		}
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got+printed.String(), token[1:]) {
			t.Errorf("%+v: %s\n%s", c, got, &printed)
		}
	}
}
