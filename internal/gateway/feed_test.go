package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

const feedHello = `{"type":"hello","version":1,"features":["feed"]}`

func newChatServer(t testing.TB) *server {
	s := newServer(t, func(_ *room.Type[struct{}], cfg *room.Config) { cfg.Reload = 10 * time.Second })
	s.options.Whispers = room.Anyone()
	s.options.Channels = map[string]room.ChannelConfig{"*": {Subscribe: room.Anyone(), Publish: room.Anyone(), History: 5}}
	var err error
	if s.Sim, err = sim.New(s.options, 1, func(err error) { t.Error(err) }); err != nil {
		t.Fatal(err)
	}
	return s
}

func (r *raw) textsOf(kind string) []string {
	return slices.DeleteFunc(slices.Clone(r.texts), func(text string) bool { return !strings.HasPrefix(text, `{"type":"`+kind+`"`) })
}

func whisper(number int) string {
	return fmt.Sprintf(`{"type":"whisper","number":%d,"to":"ada","name":"chat"}`, number)
}

func TestAClientWithoutTheFeatureIsSentNothingNewAndItsSenderIsTold(t *testing.T) {
	s := newChatServer(t)
	old := s.dial(ada, hello, join)
	s.want(s.World.Messenger().SendTo(t.Context(), "ada", "chat", 1), "not_allowed: the player's client is too old")
	found, err := s.World.Messenger().Locate(t.Context(), "ada")
	s.want(fmt.Sprint(found, err), "[{ada true here test}] <nil>")
	old.say(whisper(1))
	if len(old.texts) != 3 {
		t.Fatalf("the client should have a welcome, a seat and one error, and has %q", old.texts)
	}
	s.want(old.texts[2], "there is no control message of type")
}

func TestAReloadedPageGetsWhatNoPageWasSentAndWhatGameCodeSubscribedItTo(t *testing.T) {
	s := newChatServer(t)
	page := s.dial(ada, feedHello, join)
	page.say(`{"type":"subscribe","number":1,"channel":"own"}`)
	s.do("here", func(r *room.Room) error {
		r.Subscribe("ada", "guild")
		r.ShowPresence("ada", "bob")
		r.Publish("guild", room.Message{Name: "history"})
		return r.SendTo("ada", room.Message{Name: "seen"})
	})
	s.run(2)
	page.unload()
	s.do("here", func(r *room.Room) error {
		r.Publish("own", room.Message{Name: "not asked for"})
		return r.SendTo("ada", room.Message{Name: "missed"})
	})
	page = s.dial(ada, strings.Replace(reload(page.secret()), "{", `{"features":["feed"],`, 1), join)
	s.want(page.textsOf("message"), `[{"type":"message","name":"missed"} {"type":"message","name":"history","channel":"guild"}]`)
	s.want(page.textsOf("presence"), `[{"type":"presence","player":"bob","online":false}]`)
}

func TestWhispersHaveARateOfTheirOwn(t *testing.T) {
	s := newChatServer(t)
	page := s.dial(ada, feedHello)
	var burst []string
	for n := range 100 {
		burst = append(burst, whisper(n+1))
	}
	page.say(burst...)
	s.want(fmt.Sprint(len(page.textsOf("message")), len(page.textsOf("done")), page.closed), "60 100 <nil>")
	s.want(page.textsOf("done")[60], "limits.chat_rate is 20")
}

func TestAClientThatBreaksTheFeedsRulesIsClosed(t *testing.T) {
	s := newChatServer(t)
	for message, cause := range map[string]string{
		whisper(2):                         "bad_message: whisper has the number 2, and 1 is next",
		`{"type":"publish","number":"1"}`:  "bad_message",
		`{"type":"whisper","bytes":"%%%"}`: "bad_message",
	} {
		page := s.dial(ada, feedHello)
		page.say(message)
		s.want(page.closed, cause)
	}

	page := s.dial(ada, feedHello)
	page.say(`{"type":"ack","received":999999}`)
	for n := 1; page.closed == nil && n < 10_000; n += 2 {
		page.say(whisper(n), whisper(n+1))
	}
	s.want(page.closed, "backlog: over 98304 bytes of answers went unacknowledged")
}
