package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/rs/zerolog"
)

// A server holds the folder's lock alone. Commands that read a folder with no server share it.

var errLocked = errors.New("another process is using it; give each server a store.dir of its own, or share one world through store.nats_url")

// IsInUse reports whether an error of Open says that a server has the folder.
func IsInUse(err error) bool { return errors.Is(err, errLocked) }

// readersTime is how long a starting server waits for the commands that are reading its folder.
const readersTime = time.Minute

// lockForWriting waits for readers, and not for another server.
func (f folder) lockForWriting(ctx context.Context, file *os.File, log zerolog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, readersTime)
	defer cancel()
	for first := true; ; first = false {
		err := lock(file, true)
		if !errors.Is(err, errLocked) || !f.hasOnlyReaders() {
			return err
		}
		if first {
			log.Info().Str("dir", string(f)).Msg("waiting for a backup or verify command that is reading the store")
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("a backup or verify command is still reading it; start again when that has finished: %w", ctx.Err())
		}
	}
}

func (f folder) hasOnlyReaders() bool {
	file, err := os.Open(f.path(lockFile))
	if err != nil {
		return false
	}
	defer file.Close()
	return lock(file, false) == nil
}
