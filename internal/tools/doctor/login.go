package doctor

import (
	"context"
	"fmt"
	"net/mail"
)

// checkLogin tries the config's keys, and the token against them, from this machine. The server need not be running.
func (v *visit) checkLogin(ctx context.Context) {
	if v.Authority != nil && v.step(ctx, "keys", v.checkKeys) && v.Token != "" && v.Authority.TakesTokens() {
		v.step(ctx, "token", v.checkToken)
	}
}

func (v *visit) checkKeys(ctx context.Context) finding {
	summary, err := v.Authority.CheckKeys(ctx)
	if err != nil {
		return fail(err, "docs/logins.md has the settings for each login service.")
	}
	return pass("%s", summary)
}

func (v *visit) checkToken(ctx context.Context) finding {
	who, err := v.Authority.Identify(ctx, v.Token, "", false)
	if err != nil {
		advice := "Pass the token alone, with no quotes and no Bearer."
		if parts := v.Authority.Describe(v.Token); parts != "" {
			advice = "It has " + parts + ". It must not have expired, and must match " +
				"auth.algorithm, auth.issuer, auth.audience and auth.audience_claim."
		}
		return fail(err, advice)
	}
	if who.Name == "" {
		return pass("it is for %s, who may choose a name", who.ID)
	}
	saw := fmt.Sprintf("it is for %s, named %q", who.ID, who.Name)
	if _, err := mail.ParseAddress(who.Name); err == nil {
		return warn(saw, "Other players will see this e-mail address. Set auth.name_claim to another claim, or to none.")
	}
	return pass("%s", saw)
}
