package auth

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/room"
)

// Config is the auth section of the config file, which explains each key.
type Config struct {
	// Guests is nil when the config has not chosen, which admits guests from this machine alone.
	Guests *bool `yaml:"guests"`

	Secret    string `yaml:"secret"`
	PublicKey string `yaml:"public_key"`
	JWKSURL   string `yaml:"jwks_url"`

	Algorithm string `yaml:"algorithm"`
	Issuer    string `yaml:"issuer"`
	Audience  string `yaml:"audience"`

	AudienceClaim string `yaml:"audience_claim"`
	NameClaim     string `yaml:"name_claim"`
}

// noName is the name_claim that takes no name from a token.
const noName = "none"

// audienceClaim names the claim that must include Audience.
func (c Config) audienceClaim() string { return cmp.Or(c.AudienceClaim, "aud") }

// nameClaim names the claim that holds the player's name. ok is false if no name is to be taken from a token.
func (c Config) nameClaim() (claim string, ok bool) {
	return cmp.Or(c.NameClaim, "name"), c.NameClaim != noName
}

// Redacted stands for a secret in printed config. Being public, it is never accepted as one.
const Redacted = "(redacted)"

// TakesTokens reports whether there is a way to verify a token.
func (c Config) TakesTokens() bool { return c.Secret != "" || c.PublicKey != "" || c.JWKSURL != "" }

// secretSizes holds the least secret for each algorithm, in bytes (RFC 7518, section 3.2).
var secretSizes = map[string]int{"HS256": 32, "HS384": 48, "HS512": 64}

var keyAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// Validate returns a *room.ConfigError for the first impossible setting. It reads no file.
func (c Config) Validate() error {
	switch {
	case c.Secret != "" && c.PublicKey != "":
		return problem("public_key", "cannot be set beside secret; choose one")
	case c.JWKSURL != "" && (c.Secret != "" || c.PublicKey != ""):
		return problem("jwks_url", "cannot be set beside secret or public_key; choose one")
	case !c.TakesTokens():
		return c.validateWithoutTokens()
	case c.AudienceClaim != "" && c.Audience == "":
		return problem("audience_claim", "does nothing without audience, which is the value that the claim must have")
	case c.Secret != "":
		return c.validateSecret()
	case c.Algorithm != "" && !slices.Contains(keyAlgorithms, c.Algorithm):
		return problem("algorithm", "%q is not one of %s", c.Algorithm, strings.Join(keyAlgorithms, ", "))
	case c.JWKSURL != "":
		return c.validateKeySet()
	}
	return nil
}

func (c Config) validateSecret() error {
	least, known := secretSizes[c.algorithm(nil)]
	switch {
	case !known:
		return problem("algorithm", "%q does not go with a secret; use one of %s",
			c.Algorithm, strings.Join(slices.Sorted(maps.Keys(secretSizes)), ", "))
	case c.Secret == Redacted:
		return problem("secret", "is the stand-in that check prints; put the real one here or in VICINITY_AUTH_SECRET")
	case len(c.Secret) < least:
		return problem("secret", "is %d bytes, and must be at least %d; `openssl rand -hex 32` makes one", len(c.Secret), least)
	}
	return nil
}

// validateWithoutTokens catches a config that looks locked and is not, as when a secret's variable is missing.
func (c Config) validateWithoutTokens() error {
	const idle = "does nothing without secret, public_key or jwks_url"
	switch {
	case c.Algorithm != "":
		return problem("algorithm", idle)
	case c.Issuer != "":
		return problem("issuer", idle)
	case c.Audience != "":
		return problem("audience", idle)
	case c.AudienceClaim != "":
		return problem("audience_claim", idle)
	case c.NameClaim != "":
		return problem("name_claim", idle)
	}
	return nil
}

func (c Config) validateKeySet() error {
	u, err := url.Parse(c.JWKSURL)
	switch {
	case err != nil || !trustworthy(u):
		return problem("jwks_url", "must be an https URL (or http to this machine) with no password in it")
	case c.Issuer == "" || c.Audience == "":
		return problem("jwks_url", "needs issuer and audience too, or a token that the service signed for anyone else would pass; "+
			"if its tokens have no aud, audience_claim names the claim that stands for it")
	}
	return nil
}

// trustworthy reports whether keys fetched from u are safe from the network.
func trustworthy(u *url.URL) bool {
	return u.Hostname() != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && origin.Loopback(u.Hostname()))
}

// algorithm is the only one accepted. key is the public key, if there is one.
func (c Config) algorithm(key any) string {
	switch {
	case c.Algorithm != "":
		return c.Algorithm
	case c.Secret != "":
		return "HS256"
	case key != nil:
		return algorithmsOf(key)[0]
	}
	return "RS256"
}

func problem(key, format string, args ...any) error {
	return &room.ConfigError{Key: []string{key}, Problem: fmt.Sprintf(format, args...)}
}
