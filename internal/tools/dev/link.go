package dev

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/signal"
	"syscall"
)

// The supervisor writes orders to a server's standard input, and stops the server by closing that. So a server also stops
// when its supervisor is killed. The server writes reports to its standard output, among whatever the game prints there.

// The supervisor and the game's program may be of different releases, so the JSON of both must stay as it is.

// order is what the supervisor tells a server.
type order struct {
	// Status is what to tell pages. The server fills in its Page.
	Status *status `json:"status,omitempty"`
	// Rescan says that files have changed, so the page's version must be worked out again.
	Rescan bool `json:"rescan,omitempty"`
	// Start says that the port and the store are free, and Fresh that the store is to be emptied first.
	Start bool `json:"start,omitempty"`
	Fresh bool `json:"fresh,omitempty"`
}

// report is a line of the log, or the outcome of the check or of the start.
type report struct {
	Log     json.RawMessage `json:"log,omitempty"`
	Problem string          `json:"problem,omitempty"`

	// After the check, Settings has the config file and those that it leads to, and Static the folder that is served.
	Settings []string `json:"settings,omitempty"`
	Static   string   `json:"static,omitempty"`
	// After the start, these say where the server listens.
	URL  string `json:"url,omitempty"`
	Port uint16 `json:"port,omitempty"`
}

// reportMark comes before each report, which takes the rest of its line.
const reportMark = "\x00vicinity:"

// Link is a server's side of its supervisor. It is safe for concurrent use.
type Link struct {
	orders  io.Reader
	reports io.Writer
}

// NewLink takes the standard input and output of a server's process.
func NewLink(orders io.Reader, reports io.Writer) *Link {
	// With its supervisor gone, a server must still be able to log as it stops.
	signal.Ignore(syscall.SIGPIPE)
	return &Link{orders, reports}
}

func (l *Link) send(r report, problem error) {
	if problem != nil {
		r.Problem = problem.Error()
	}
	line, _ := json.Marshal(r) // The log is JSON, and the rest is text and a number.
	fmt.Fprintf(l.reports, "%s%s\n", reportMark, line)
}

// Checked reports whether the config is sound, with the files that were read for that.
func (l *Link) Checked(settings []string, static string, problem error) {
	l.send(report{Settings: settings, Static: static}, problem)
}

// Started reports where the server listens, or why it does not.
func (l *Link) Started(url string, port uint16, problem error) {
	l.send(report{URL: url, Port: port}, problem)
}

// Write takes one line of the server's log, in JSON.
func (l *Link) Write(line []byte) (int, error) {
	l.send(report{Log: line}, nil)
	return len(line), nil
}

// Follow carries out the supervisor's orders. start gets one value when the server may start, which is true if its store
// is to be emptied first. The context that Follow returns ends when the server must stop.
func (l *Link) Follow(ctx context.Context, pages *Pages) (_ context.Context, start <-chan bool) {
	ctx, stop := context.WithCancel(ctx)
	started := make(chan bool, 1)
	go func() {
		defer stop()
		for orders := json.NewDecoder(l.orders); ; {
			var o order
			switch err := orders.Decode(&o); {
			case err != nil:
				pages.loads.wait()
				return
			case o.Status != nil:
				pages.show(*o.Status)
			case o.Rescan:
				pages.rescan()
			case o.Start:
				started <- o.Fresh
			}
		}
	}()
	return ctx, started
}
