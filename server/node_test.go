package server

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestStoreIsOpenedOnlyIfARoomTypeIsPersistent(t *testing.T) {
	for _, persistent := range []bool{false, true} {
		dir := tree(t, map[string]string{"config.yaml": fmt.Sprintf("rooms: {town: {persistent: %v}}", persistent)})
		s, err := Start(Game{}, Options{Config: filepath.Join(dir, "config.yaml"), Listen: "127.0.0.1:0", Log: io.Discard})
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Close(t.Context()); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(filepath.Join(dir, "data")); (err == nil) != persistent {
			t.Errorf("persistent is %v, and the store's folder: %v", persistent, err)
		}
	}
}
