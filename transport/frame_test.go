package transport

import (
	"strings"
	"testing"
)

func TestGorillaReadsFramesOfEveryLengthForm(t *testing.T) {
	server, client := newRig(t, Options{Engine: "off", MaxMessage: 1 << 17}, DialOptions{}).connect()
	text := strings.Repeat("abcdefg", 10_000)
	for _, n := range []int{0, 1, 125, 126, 127, 65535, 65536, 65537} {
		server.SendText([]byte(text[:n]))
		client.SendText([]byte(text[:n]))
		client.expect("t" + text[:n])
		server.expect("t" + text[:n])
	}
}
