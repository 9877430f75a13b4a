package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

const (
	// DefaultFile is what the command line reads, if it is there, when no file is named.
	DefaultFile = "config.yaml"

	variablePrefix = "VICINITY_"
	fileVariable   = variablePrefix + "CONFIG"
)

// Sources is where a config comes from. Flags beat Environ, which beats File.
type Sources struct {
	// File is the path of the config file. VICINITY_CONFIG and then Fallback stand in for an empty one.
	File string
	// Fallback is a file that need not exist.
	Fallback string
	// Environ is in the form of os.Environ.
	Environ []string
	Flags   []Override
	// Demo gives the plaza to a config that has no rooms section.
	Demo bool
}

// Override sets one key outside rooms.
type Override struct {
	// Place names the flag or variable in errors.
	Place string
	// Key is a path such as "world.tick_rate".
	Key string
	// Value is taken as it is, not as YAML. A list is split at commas.
	Value string
}

// Variables returns the VICINITY_* variables of an environment, by name.
func Variables(environ []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range environ {
		// An empty one counts as unset: that is what `NAME=${NAME}` in a deployment file makes of it.
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) && value != "" {
			variables[name] = value
		}
	}
	return variables
}

// Path returns the config file that Load would read now, or "" if there is none.
func (s Sources) Path() string {
	if named := cmp.Or(s.File, Variables(s.Environ)[fileVariable]); named != "" {
		return named
	}
	if _, err := os.Lstat(s.Fallback); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return s.Fallback
}

// Load returns a valid Config, whose paths are absolute, or an *Error.
func Load(s Sources) (*Config, error) {
	c := defaults()
	c.File = s.Path()
	if c.File != "" {
		if err := c.readFile(); err != nil {
			return nil, err
		}
	}
	if c.Rooms == nil && s.Demo {
		c.Rooms = map[string]room.Config{Plaza: plaza()}
	}
	for _, o := range slices.Concat(c.overrides(Variables(s.Environ)), s.Flags) {
		if err := c.override(o); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(c.anchorPaths("."), c.Locate(c.validate())); err != nil {
		return nil, err
	}
	return c, nil
}

// World returns the world's settings in the file at path, and ignores the environment.
func World(path string) (world.Options, error) {
	c, err := Load(Sources{File: path})
	if err != nil {
		return world.Options{}, err
	}
	return c.WorldOptions(), nil
}

func (c *Config) readFile() error {
	root, err := parseFile(c.File)
	if err != nil || root == nil {
		return err
	}
	d := newDecoder(c.places, func(n *yaml.Node) string { return lineOf(c.File, n.Line) })
	if err := d.decode(root, nil, reflect.ValueOf(c).Elem()); err != nil {
		return err
	}
	return c.anchorPaths(filepath.Dir(c.File))
}

// anchorPaths makes the paths that are still relative absolute, from dir.
func (c *Config) anchorPaths(dir string) (err error) {
	for _, path := range []*string{
		&c.Static, &c.TLS.Cert, &c.TLS.Key, &c.Auth.PublicKey,
		&c.Store.Dir, &c.Store.NATSCreds, &c.Store.NATSCA, &c.Store.NATSCert, &c.Store.NATSKey,
	} {
		if *path != "" && !filepath.IsAbs(*path) {
			if *path, err = filepath.Abs(filepath.Join(dir, *path)); err != nil {
				return &Error{Problem: err.Error()}
			}
		}
	}
	return nil
}

// overrides turns variables into overrides. Unknown ones are no error, since Kubernetes makes some for any
// service named vicinity.
func (c *Config) overrides(variables map[string]string) (all []Override) {
	keys := map[string]string{variablePrefix + "TICK_RATE": "world.tick_rate", variablePrefix + "GROUPS": "world.groups"}
	for _, key := range leafKeys(reflect.TypeFor[Config](), "") {
		keys[variablePrefix+strings.ToUpper(strings.ReplaceAll(key, ".", "_"))] = key
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if key, known := keys[name]; known {
			all = append(all, Override{Place: name, Key: key, Value: variables[name]})
		} else if meant := nearest(name, slices.Sorted(maps.Keys(keys))); meant != "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s sets nothing; did you mean %s?", name, meant))
		}
	}
	return all
}

func (c *Config) override(o Override) error {
	path := strings.Split(o.Key, ".")
	v := reflect.ValueOf(c).Elem()
	for _, name := range path {
		f, ok := findField(v.Type(), name)
		if !ok {
			return &Error{Place: o.Place, Key: path, Problem: "unknown key"}
		}
		v = v.FieldByIndex(f.index)
	}
	n := text(o.Value)
	if v.Kind() == reflect.Slice {
		n = &yaml.Node{Kind: yaml.SequenceNode}
		for item := range strings.SplitSeq(o.Value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				n.Content = append(n.Content, text(item))
			}
		}
	}
	c.places[pathKey(path)] = o.Place
	return newDecoder(c.places, func(*yaml.Node) string { return o.Place }).decode(n, path, v)
}

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: value}
}
