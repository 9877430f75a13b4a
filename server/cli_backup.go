package server

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
)

type backupCommand struct {
	fileFlag
	File string `arg:"" help:"The file to write."`
}

func (c *backupCommand) Run(in *invocation) error {
	settings, err := config.Load(c.sources(in))
	if err != nil {
		return err
	}
	log, queue := newLog(settings.Log, in.stderr)
	defer queue.close()
	contents, err := store.Inspect(in.ctx, settings.Store, false, log)
	if err != nil {
		return err
	}
	if problems := contents.Problems(); len(problems) > 0 {
		return c.salvage(contents, problems)
	}
	if contents.Snapshot.IsEmpty() {
		return errors.New("the store is empty, so no file was written; is it the right one?")
	}
	if err := writeBackup(c.File, contents); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, "Wrote %d keys to %s\n", len(contents.Snapshot), c.File)
	return err
}

// namesShown is how many damaged things backup and restore name.
const namesShown = 20

// salvage writes what is left of a damaged store under another name, and returns the error that says so.
func (c *backupCommand) salvage(contents *document.Contents, problems []error) error {
	damage := fmt.Errorf("the store is damaged, so %s was not written:\n%s", c.File, document.Describe(problems, namesShown))
	salvaged := c.File + ".damaged"
	if err := writeBackup(salvaged, contents); err != nil {
		return errors.Join(damage, err)
	}
	return fmt.Errorf("%w\nWhat could be read is in %s", damage, salvaged)
}

// writeBackup leaves an earlier file of that name until the new one is on disk, and has been read back.
func writeBackup(path string, contents *document.Contents) error {
	dir := filepath.Dir(path)
	file, err := os.CreateTemp(dir, ".backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(contents.Encode(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	written, err := readBackup(file.Name())
	if err != nil {
		return err
	}
	if !written.Faithful() || !maps.EqualFunc(written.Snapshot, contents.Snapshot, bytes.Equal) {
		return fmt.Errorf("the backup does not read back as it was written, so %s was not replaced", path)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return store.SyncDir(dir)
}

func readBackup(path string) (*document.Contents, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	contents, err := document.ReadBackup(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return contents, nil
}

type restoreCommand struct {
	fileFlag
	File string `arg:"" help:"A file that backup wrote."`
}

func (c *restoreCommand) Run(in *invocation) error {
	settings, err := config.Load(c.sources(in))
	if err != nil {
		return err
	}
	contents, err := readBackup(c.File)
	if err != nil {
		return err
	}
	problems := document.Describe(contents.Problems(), namesShown)
	if !contents.Faithful() {
		return fmt.Errorf("%s is damaged, so nothing was restored:\n%s", c.File, problems)
	}
	if problems != "" {
		fmt.Fprintf(in.stderr, "These were damaged when the backup was taken, and will stay so:\n%s\n", problems)
	}
	log, queue := newLog(settings.Log, in.stderr)
	defer queue.close()
	s, err := store.Open(in.ctx, settings.Store, log)
	if store.IsInUse(err) {
		return fmt.Errorf("a server is using %s, so nothing was restored; stop the server, and restore into an empty folder", settings.Store.Dir)
	}
	if err != nil {
		return err
	}
	defer s.Close()
	if err := contents.Snapshot.Restore(in.ctx, s); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, "Restored %d keys from %s\n", len(contents.Snapshot), c.File)
	return err
}
