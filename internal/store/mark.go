package store

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const markFile = "last-write"

// mark is the highest revision that the embedded store has reported durable. NATS mends a damaged file by cutting off
// all that follows the damage, without a word, and only this shows it. It is not synced: one that lags is still true.
type mark struct {
	mu       sync.Mutex
	file     *os.File
	revision uint64
}

func openMark(dir string, last uint64) (*mark, error) {
	path := filepath.Join(dir, markFile)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	m := &mark{file: file}
	if _, err := fmt.Fscanf(file, "%x", &m.revision); err == nil && m.revision > last {
		file.Close()
		return nil, fmt.Errorf("it is damaged, and has lost its last %d writes; restore a backup into an empty folder or, to go on with what is left, delete %s",
			m.revision-last, path)
	}
	return m, nil
}

func (m *mark) raise(revision uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if revision > m.revision {
		m.revision = revision
		_, _ = m.file.WriteAt(fmt.Appendf(nil, "%016x\n", revision), 0)
	}
}
