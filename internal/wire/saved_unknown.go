package wire

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
)

// HasUnknownFields reports whether stored JSON has a field that the type of a pointer lacks, as when newer code wrote it.
func HasUnknownFields(stored []byte, pointer any) bool {
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	return len(stored) > 0 && decoder.Decode(reflect.New(reflect.TypeOf(pointer).Elem()).Interface()) != nil
}

// MarshalSavedOver is MarshalSaved for a value that was decoded from stored, which may be nil. It keeps the fields that the
// value's type lacks, for as long as the struct that they were in is at the same place, or unchanged in the same slice.
func MarshalSavedOver(stored []byte, pointer any) ([]byte, error) {
	current, err := MarshalSaved(pointer)
	if err != nil || len(stored) == 0 {
		return current, err
	}
	return keepUnknown(reflect.TypeOf(pointer), stored, current), nil
}

type jsonMembers = map[string]json.RawMessage

// keepUnknown returns current, with the members of stored that the type t has no field for.
func keepUnknown(t reflect.Type, stored, current json.RawMessage) json.RawMessage {
	t = withoutPointers(t)
	// Such a type has a form of its own, and may well read a key that it no longer writes.
	if implements[json.Unmarshaler](t) || implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t) {
		return current
	}
	switch t.Kind() {
	case reflect.Struct:
		return mergeJSON(stored, current, func(before, now jsonMembers) { keepInStruct(t, before, now) })
	case reflect.Map:
		return mergeJSON(stored, current, func(before, now jsonMembers) {
			for key, value := range before {
				if now[key] != nil {
					now[key] = keepUnknown(t.Elem(), value, now[key])
				}
			}
		})
	case reflect.Slice, reflect.Array:
		return mergeJSON(stored, current, func(before, now []json.RawMessage) { keepInSlice(t.Elem(), before, now) })
	default:
		return current
	}
}

// mergeJSON splits two objects or arrays into their parts, lets keep change those of current, and joins them again.
// It returns current as it is if either is null or has another shape.
func mergeJSON[Parts jsonMembers | []json.RawMessage](stored, current json.RawMessage, keep func(before, now Parts)) json.RawMessage {
	var before, now Parts
	if json.Unmarshal(stored, &before) != nil || json.Unmarshal(current, &now) != nil || len(before) == 0 || now == nil {
		return current
	}
	keep(before, now)
	merged, err := Marshal(now)
	if err != nil {
		return current
	}
	return merged
}

func keepInStruct(t reflect.Type, before, now jsonMembers) {
	fields := fieldsOf(t)
	for key, value := range before {
		f, known := fieldFor(fields, key)
		switch {
		case !known:
			now[key] = value
		case now[f.name] != nil:
			now[f.name] = keepUnknown(f.typ, value, now[f.name])
		case f.typ.Kind() == reflect.Struct:
			// The tag omitzero has left it out, since all that this code knows of it is zero.
			if rest := keepUnknown(f.typ, value, json.RawMessage("{}")); string(rest) != "{}" {
				now[f.name] = rest
			}
		}
	}
}

// keepInSlice finds an element by all that this code knows of it, since its index may now be that of another.
func keepInSlice(element reflect.Type, before, now []json.RawMessage) {
	byKnownPart := map[string][]json.RawMessage{}
	for _, stored := range before {
		value := reflect.New(element).Interface()
		if json.Unmarshal(stored, value) != nil {
			continue
		}
		if known, err := Marshal(value); err == nil {
			byKnownPart[string(known)] = append(byKnownPart[string(known)], stored)
		}
	}
	for i, current := range now {
		if matches := byKnownPart[string(current)]; len(matches) > 0 {
			byKnownPart[string(current)] = matches[1:]
			now[i] = keepUnknown(element, matches[0], current)
		}
	}
}
