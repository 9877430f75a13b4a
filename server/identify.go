package server

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode"

	"github.com/vicinity-runtime/vicinity/internal/guard/admission"
	"github.com/vicinity-runtime/vicinity/internal/guard/auth"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// identify says who a client is, and lets the game have the last word.
func (s *Server) identify(v admission.Visitor) (room.Identity, error) {
	who, err := s.authenticate(v)
	if err != nil {
		return room.Identity{}, err
	}
	nameSize := s.plan.config.Limits.Gateway.NameSize
	who.Name = tidyName(who.Name, nameSize)
	if s.plan.game.Authorize == nil {
		return who, nil
	}
	who, err = s.authorize(v, who)
	who.Name = tidyName(who.Name, nameSize)
	return who, err
}

// tidyName makes a name from a token or a hook fit to be shown, since the player could not mend it if it were refused.
func tidyName(name string, size int) string {
	if wire.ValidName(name, size) {
		return name
	}
	printable := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !wire.ValidName(string(r), 1):
			return -1
		}
		return r
	}, name)
	spaced := strings.Join(strings.Fields(printable), " ")
	return strings.TrimSpace(fmt.Sprintf("%.*s", size, spaced))
}

// authenticate asks the game's hook, and then the config.
func (s *Server) authenticate(v admission.Visitor) (room.Identity, error) {
	if s.plan.game.Authenticate != nil {
		if who, err := s.callAuthenticate(v); err != nil || who.ID != "" {
			return who, err
		}
	}
	return s.authority.Identify(v.Request.Context(), v.Hello.Token, v.Hello.Key, v.Local && s.plan.localGuests())
}

// callAuthenticate returns an identity with no ID if the hook leaves the client to the config.
func (s *Server) callAuthenticate(v admission.Visitor) (room.Identity, error) {
	who, err := s.callLoginHook("Authenticate", v, func(login Login) (room.Identity, error) {
		return s.plan.game.Authenticate(v.Request.Context(), login)
	})
	if err != nil || who.ID == "" {
		return room.Identity{}, err
	}
	if err := auth.CheckID(who.ID); err != nil {
		s.hookLog.Error().Err(err).Msg("Authenticate returned a bad id")
		return room.Identity{}, loginHookFailed()
	}
	s.warnIfClaimsChangeType(who)
	return who, nil
}

func loginHookFailed() error {
	return &room.Error{Code: "unavailable", Message: "the server's login code failed"}
}

// callLoginHook keeps a hook's panic, and any error that it has not meant for the client, in the log.
func (s *Server) callLoginHook(name string, v admission.Visitor, hook func(Login) (room.Identity, error)) (who room.Identity, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.hookLog.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg(name + " panicked")
			who, err = room.Identity{}, loginHookFailed()
		}
	}()
	login := Login{Name: v.Hello.Name, Token: v.Hello.Token, Request: v.Request, Address: v.Address}
	who, err = hook(login)
	if _, meant := errors.AsType[*room.Error](err); err != nil && !meant {
		// Such an error may describe the game's database, or quote the token.
		cause := err.Error()
		if login.Token != "" {
			cause = strings.ReplaceAll(cause, login.Token, auth.Redacted)
		}
		s.hookLog.Warn().Str("error", cause).Msg(name + " refused a client")
		err = &room.Error{Code: wire.Unauthorized, Message: "the login was refused"}
	}
	return who, err
}
