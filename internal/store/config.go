package store

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Config is the store section of the config file.
type Config struct {
	Dir string `yaml:"dir"`
	// NATSURL is one or more, separated by commas.
	NATSURL   string `yaml:"nats_url"`
	NATSCreds string `yaml:"nats_creds"`
	NATSCA    string `yaml:"nats_ca"`
	NATSCert  string `yaml:"nats_cert"`
	NATSKey   string `yaml:"nats_key"`
	Replicas  int    `yaml:"replicas"`
}

// Check returns the key of the first impossible setting, and why.
func (c Config) Check() (key string, err error) {
	switch {
	case c.Dir == "" && c.NATSURL == "":
		return "dir", errors.New("must name a folder, unless nats_url is set")
	case c.Replicas < 0 || c.Replicas > 5:
		return "replicas", fmt.Errorf("is %d, and must be from 0 to 5", c.Replicas)
	case (c.NATSCert == "") != (c.NATSKey == ""):
		return "nats_cert", errors.New("and nats_key go together")
	case c.NATSURL == "":
		return "", nil
	}
	for text := range strings.SplitSeq(c.NATSURL, ",") {
		// The text is not quoted, since it may hold a password.
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return "nats_url", errors.New("must be like nats://host:4222 or tls://user:password@host:4222, or several with commas between")
		}
	}
	return "", nil
}

// Redacted returns NATSURL without its passwords and tokens.
func (c Config) Redacted() string {
	urls := strings.Split(c.NATSURL, ",")
	for i, text := range urls {
		if u, err := url.Parse(strings.TrimSpace(text)); err == nil && u.User != nil {
			u.User = url.User("redacted")
			urls[i] = u.String()
		}
	}
	return strings.Join(urls, ",")
}
