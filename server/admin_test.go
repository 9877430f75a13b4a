package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/config"
)

func TestServersOnFreePortsLeaveTheDefaultAdminPortAlone(t *testing.T) {
	a, b := serve(t, Game{}, Options{}), serve(t, Game{}, Options{})
	if a.AdminURL() == b.AdminURL() || strings.HasSuffix(a.AdminURL(), config.AdminDefault) {
		t.Errorf("got %s and %s", a.AdminURL(), b.AdminURL())
	}
	if log := a.stop(); !strings.Contains(log, a.AdminURL()) || strings.Contains(log, "is taken") {
		t.Errorf("the log is %s", log)
	}
	if off := serve(t, Game{}, Options{Set: settings{"admin.listen": "off"}}); off.AdminURL() != "" {
		t.Errorf("off is at %s", off.AdminURL())
	}
}

func TestTakenAdminPortIsFatalOnlyIfItWasChosen(t *testing.T) {
	taken := strings.TrimPrefix(serve(t, Game{}, Options{}).AdminURL(), "http://")
	_, err := Start(Game{}, Options{Listen: anyLocalPort, Set: settings{"admin.listen": taken}})
	if want := "cannot listen on tcp " + taken + ": address already in use; choose another address with admin.listen"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
	other, err := listenOrElse(taken, true)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	wantPrefix(t, other.Addr().String(), "127.0.0.1:")
}
