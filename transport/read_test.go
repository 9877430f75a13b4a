package transport

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// recorded is a connection that reads a fixed stream and discards what is written.
type recorded struct {
	net.Conn
	stream io.Reader
}

func (r recorded) Read(p []byte) (int, error)     { return r.stream.Read(p) }
func (recorded) Write(p []byte) (int, error)      { return len(p), nil }
func (recorded) Close() error                     { return nil }
func (recorded) SetDeadline(time.Time) error      { return nil }
func (recorded) SetWriteDeadline(time.Time) error { return nil }

type recordedRequest struct {
	*httptest.ResponseRecorder
	conn recorded
}

func (r recordedRequest) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return r.conn, bufio.NewReadWriter(bufio.NewReader(r.conn), bufio.NewWriter(r.conn)), nil
}

func FuzzWebSocketStream(f *testing.F) {
	const mask, limit = "\x00\x00\x00\x00", 32
	f.Add([]byte("\x81\x82" + mask + "hi" + "\x82\x82" + mask + "\x00d" + "\x89\x80" + mask))
	f.Add([]byte("\x02\x81" + mask + "a" + "\x80\xa0" + mask + string(make([]byte, limit))))
	f.Add([]byte("\x88\x86" + mask + "\x0f\xa0a: b"))
	f.Add([]byte("\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff" + mask + "a"))
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Connection", "upgrade")
	request.Header.Set("Upgrade", "websocket")
	request.Header.Set("Sec-WebSocket-Version", "13")
	request.Header.Set("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")

	f.Fuzz(func(t *testing.T, stream []byte) {
		s := must(NewServer(Options{Engine: "off", MaxMessage: limit}))
		e := newEnd(t, must(s.Upgrade(recordedRequest{httptest.NewRecorder(), recorded{stream: bytes.NewReader(stream)}}, request)))
		if receive(t, e.start().closed) == nil {
			t.Error("closed with no error")
		}
		for len(e.messages) > 0 {
			if m := <-e.messages; len(m) > 1+limit || len(m) > 1 && m[:2] == "b\x00" {
				t.Errorf("delivered %q", m)
			}
		}
		if p := e.latest.Load(); p != nil && !validDatagram(*p) {
			t.Errorf("delivered the datagram %q", *p)
		}
		if err := s.Close(); err != nil || s.Stats().Conns != 0 {
			t.Errorf("Close gave %v and left %+v", err, s.Stats())
		}
	})
}
