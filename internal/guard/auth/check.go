package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// TakesTokens reports whether the config has a way to verify a token.
func (a *Authority) TakesTokens() bool { return a.config.TakesTokens() }

// CheckKeys says what tokens are verified with. It fetches the keys at jwks_url, and fails if none is of use.
func (a *Authority) CheckKeys(ctx context.Context) (summary string, err error) {
	algorithm := a.config.algorithm(a.key)
	switch {
	case a.config.Secret != "":
		return "auth.secret verifies " + algorithm, nil
	case a.config.PublicKey != "":
		return "auth.public_key verifies " + algorithm, nil
	case a.keySet == nil:
		return "the config has none, so only guests and the Authenticate hook's players get in", nil
	}
	keys, err := a.keySet.fetch(ctx)
	if err != nil {
		return "", fmt.Errorf("auth.jwks_url: %w", err)
	}
	return fmt.Sprintf("auth.jwks_url verifies %s; usable keys: %d", algorithm, len(keys)), nil
}

// Describe quotes the parts of a token that the config must match, for its owner to compare. It verifies nothing,
// and returns "" for what is not a JWT.
func (a *Authority) Describe(text string) string {
	claims := jwt.MapClaims{}
	token, _, err := jwt.NewParser().ParseUnverified(text, claims)
	if err != nil {
		return ""
	}
	names := []string{"iss", "aud", "azp", "client_id"}
	if claim := a.config.audienceClaim(); !slices.Contains(names, claim) {
		names = append(names, claim)
	}
	parts := []string{"alg " + token.Method.Alg()}
	for _, name := range names {
		if value, ok := claims[name]; ok {
			asJSON, _ := json.Marshal(value) // It was read from JSON.
			parts = append(parts, fmt.Sprintf("%s %s", name, asJSON))
		}
	}
	if expiry, _ := claims.GetExpirationTime(); expiry != nil {
		parts = append(parts, "exp "+expiry.UTC().Format(time.RFC3339))
	}
	return strings.Join(parts, ", ")
}
