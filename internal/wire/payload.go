package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode"
	"unicode/utf8"
)

// MaxKey is the longest name of a room type, command, message, prop, kind, zone or spawn, in characters.
const MaxKey = 64

// MaxPlayerID is the longest player id, in characters. It bounds what every enter and relayed message carries.
const MaxPlayerID = 256

// Payload is the value in a command, message, reply or input.
type Payload struct {
	Raw  bool   `json:"raw,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// PayloadOf encodes a []byte as raw bytes, nil as no value, and anything else as JSON.
func PayloadOf(v any) (Payload, error) {
	switch v := v.(type) {
	case nil:
		return Payload{}, nil
	case []byte:
		return Payload{Raw: true, Data: bytes.Clone(v)}, nil
	}
	data, err := Marshal(v)
	return Payload{Data: data}, err
}

// Decode is the inverse of PayloadOf. No value, or a nil target, changes nothing.
func (p Payload) Decode(into any) error {
	raw, wantsRaw := into.(*[]byte)
	switch {
	case into == nil || !p.Raw && len(p.Data) == 0:
		return nil
	case wantsRaw && p.Raw:
		*raw = bytes.Clone(p.Data)
		return nil
	case wantsRaw:
		return errors.New("expected raw bytes, got JSON")
	case p.Raw:
		return errors.New("expected JSON, got raw bytes")
	}
	return json.Unmarshal(p.Data, into)
}

// Marshal is json.Marshal without HTML escapes, which would count sixfold against size limits.
func Marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), nil
}

func appendPayload(b []byte, p Payload) []byte { return appendBytes(appendBool(b, p.Raw), p.Data) }

func (r *reader) payload() Payload { return Payload{Raw: r.upTo(1) == 1, Data: r.bytes()} }

// Depth returns how deeply the JSON nests, without parsing or checking it.
func Depth(data []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// ValidName reports whether s is 1 to limit characters of UTF-8, with no control
// character, line break or override of the text direction.
func ValidName(s string, limit int) bool {
	if s == "" || len(s) > limit*utf8.UTFMax || !utf8.ValidString(s) || utf8.RuneCountInString(s) > limit {
		return false
	}
	for _, c := range s {
		if unicode.IsControl(c) || c >= 0x2028 && c <= 0x202e || c >= 0x2066 && c <= 0x2069 {
			return false
		}
	}
	return true
}
