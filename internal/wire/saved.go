package wire

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

// MarshalSaved is Marshal for a pointer to a game's state or record. It refuses a value that encoding/json writes and cannot
// read, such as an interface with methods that is not nil.
func MarshalSaved(pointer any) ([]byte, error) {
	data, err := Marshal(pointer)
	if err != nil {
		return nil, err
	}
	t := reflect.TypeOf(pointer).Elem()
	if !needsTrialDecode(t) {
		return data, nil
	}
	if err := json.Unmarshal(data, reflect.New(t).Interface()); err != nil {
		return nil, fmt.Errorf("it could not be read back, so give the field a concrete type or an UnmarshalJSON: %w", err)
	}
	return data, nil
}

// trialDecodes caches needsTrialDecode by reflect.Type.
var trialDecodes sync.Map

// needsTrialDecode reports whether some value of a type may fail to decode. Most types cannot, and are spared the trial.
func needsTrialDecode(t reflect.Type) bool {
	if known, found := trialDecodes.Load(t); found {
		return known.(bool)
	}
	result := mayFailToDecode(t, map[reflect.Type]bool{})
	trialDecodes.Store(t, result)
	return result
}

// mayFailToDecode looks for an interface with methods, or a type with an encoder of its own and no decoder, or the reverse.
func mayFailToDecode(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch {
	case implements[json.Unmarshaler](t):
		return false
	case implements[json.Marshaler](t):
		return true
	case implements[encoding.TextMarshaler](t) || implements[encoding.TextUnmarshaler](t):
		return implements[encoding.TextMarshaler](t) != implements[encoding.TextUnmarshaler](t)
	}
	switch t.Kind() {
	case reflect.Interface:
		return t.NumMethod() > 0
	case reflect.Map:
		return mayFailToDecode(t.Key(), seen) || mayFailToDecode(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return mayFailToDecode(t.Elem(), seen)
	case reflect.Struct:
		for _, f := range fieldsOf(t) {
			if mayFailToDecode(f.typ, seen) {
				return true
			}
		}
	default:
	}
	return false
}

// implements reports whether a type, or a pointer to it, implements the interface I.
func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
