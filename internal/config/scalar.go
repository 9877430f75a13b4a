package config

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/internal/bounds/duration"
)

// typography finds what a word processor or a web page left in unquoted text, where YAML would keep it as
// part of a name.
func typography(n *yaml.Node) string {
	switch {
	case n.Style != 0:
	case strings.IndexAny(n.Value, "“”„‘’‚«") == 0:
		return "has curly quotes; use straight ones or none"
	default:
		return hidden(n.Value)
	}
	return ""
}

// hidden complains of the first character that looks like a space or like nothing, and is neither.
func hidden(text string) string {
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || r == '\ufeff' {
			return fmt.Sprintf("has the invisible character %U; remove it, or use a plain space", r)
		}
	}
	return ""
}

// unexpanded matches the mark of a template, which as a secret would be one that anyone can guess.
var unexpanded = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}`)

// scalar goes by the type of the setting and not by what YAML makes of the text, so "20" is a number where
// one is wanted, and 007 is a name where one is wanted.
func (d *decoder) scalar(n *yaml.Node, path []string, v reflect.Value) error {
	given := n.Kind == yaml.ScalarNode && !isNull(n)
	switch {
	case typography(n) != "":
		return d.fail(n, path, "%s", typography(n))
	case n.Line > 0 && unexpanded.MatchString(n.Value):
		return d.fail(n, path, "${…} is not expanded here; set the key with a VICINITY_* variable instead")
	}
	word := strings.TrimSpace(n.Value)
	switch target := v.Addr().Interface().(type) {
	case *string:
		if *target = n.Value; !given {
			return d.mismatch(n, path, "text")
		}
	case *bool:
		value, ok := map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}[strings.ToLower(word)]
		if *target = value; !ok {
			return d.mismatch(n, path, "true or false")
		}
	case *time.Duration:
		value, err := time.ParseDuration(word)
		if *target = value; err != nil {
			return d.mismatch(n, path, duration.Expected(word))
		}
	case *float64:
		value, ok := number(word)
		if *target = value; !ok {
			return d.mismatch(n, path, "a number, like 12 or 0.5")
		}
	case *int:
		value, ok := number(word)
		// 1.000 is a thousand in half the world.
		if !ok || value != math.Trunc(value) || thousands.MatchString(word) {
			return d.mismatch(n, path, "a whole number, like 1000")
		}
		if *target = int(value); math.Abs(value) > math.MaxInt32 {
			return d.mismatch(n, path, "at most "+strconv.Itoa(math.MaxInt32)+" in size")
		}
	default:
		panic("config: no decoder for " + v.Type().String())
	}
	return nil
}

var (
	decimal   = regexp.MustCompile(`^[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	thousands = regexp.MustCompile(`\.\d{3}$`)
)

// number reads a finite decimal. A leading zero does not make it octal.
func number(word string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
	return value, err == nil && decimal.MatchString(word)
}
