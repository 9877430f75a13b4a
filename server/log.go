package server

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
)

// newLog returns a logger and its queue, which must be closed.
func newLog(c config.Log, out io.Writer) (zerolog.Logger, *logQueue) {
	file, _ := out.(*os.File)
	terminal := file != nil && isatty.IsTerminal(file.Fd())
	if c.Format == "text" || c.Format == "auto" && terminal {
		out = zerolog.NewConsoleWriter(func(w *zerolog.ConsoleWriter) {
			w.Out, w.NoColor, w.TimeFormat = out, !terminal, time.TimeOnly
		})
	}
	level, _ := zerolog.ParseLevel(c.Level) // The config has checked it.
	q := &logQueue{lines: make(chan []byte, maxLogLines), closing: make(chan struct{}), closed: make(chan struct{})}
	go q.drain(out)
	return zerolog.New(q).Level(level).With().Timestamp().Logger(), q
}

const (
	maxLogLines  = 4096
	logFlushTime = time.Second
)

// logQueue keeps a tick from waiting for a slow disk or a paused terminal. When it is full, new lines are
// dropped, and the log says how many.
type logQueue struct {
	lines           chan []byte
	dropped         atomic.Uint64
	closing, closed chan struct{}
}

func (q *logQueue) Write(line []byte) (int, error) {
	select {
	case q.lines <- bytes.Clone(line):
	default:
		q.dropped.Add(1)
	}
	return len(line), nil
}

func (q *logQueue) drain(out io.Writer) {
	defer close(q.closed)
	direct := zerolog.New(out).With().Timestamp().Logger()
	for {
		select {
		case line := <-q.lines:
			_, _ = out.Write(line) // A broken log has nowhere to be reported.
			if n := q.dropped.Swap(0); n > 0 {
				direct.Warn().Uint64("lines", n).Msg("the log's reader is too slow, so lines were dropped")
			}
		case <-q.closing:
			if len(q.lines) == 0 {
				return
			}
		}
	}
}

func (q *logQueue) close() {
	close(q.closing)
	select {
	case <-q.closed:
	case <-time.After(logFlushTime):
	}
}
