package server

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// loginService is what one service publishes and issues, after its own documentation.
type loginService struct {
	keysURL string
	// keyFields are added to the key's numbers.
	keyFields message
	// claims are those of a token for this game, without its times.
	claims message
	// elsewhere is how a token for another application differs.
	elsewhere message
	welcome   string
}

// placeholders fills in the table of docs/logins.md.
var placeholders = strings.NewReplacer(
	"DOMAIN", "login.example.com", "CLIENT_ID", "game-client", "API_IDENTIFIER", "https://api.example.com",
	"PAGE_ORIGIN", "https://game.example.com", "REGION", "eu-west-1", "POOL_ID", "eu-west-1_Ab12", "TENANT_ID", "aaaabbbb-0000",
	"PROJECT_ID", "my-game", "REALM", "players",
)

func loginServices() map[string]loginService {
	const (
		wellKnown = "https://login.example.com/.well-known/jwks.json"
		cognito   = "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_Ab12"
		entra     = "https://login.microsoftonline.com/aaaabbbb-0000"
		keycloak  = "https://login.example.com/realms/players"
		supabase  = "https://my-game.supabase.co/auth/v1"
		email     = "ada@example.com"
	)
	plain := message{"use": "sig", "alg": "RS256"}
	certified := message{"use": "sig", "alg": "RS256", "x5c": []string{signingKeys().certificate}, "x5t": "dGh1bWJwcmludA"}
	return map[string]loginService{
		"Auth0 ID token": {wellKnown, certified, message{
			"iss": "https://login.example.com/", "aud": "game-client", "sub": "auth0|6553da60", "sid": "s1", "nonce": "n1",
			"name": email, "nickname": "ada", "email": email, "email_verified": true,
		}, message{"aud": "other-client"}, "auth0|6553da60 Chosen"},
		"Auth0 Access token": {wellKnown, certified, message{
			"iss": "https://login.example.com/", "aud": []string{"https://api.example.com", "https://login.example.com/userinfo"},
			"sub": "auth0|6553da60", "azp": "game-client", "scope": "openid profile",
		}, message{"aud": []string{"https://other.example.com", "https://login.example.com/userinfo"}}, "auth0|6553da60 Chosen"},
		"Clerk Session token": {wellKnown, plain, message{
			"iss": "https://login.example.com", "azp": "https://game.example.com", "sub": "user_2ab", "sid": "sess_2cd", "fva": []int{7, -1}, "v": 2,
		}, message{"azp": "https://other.example.com"}, "user_2ab Chosen"},
		"Cognito ID token": {cognito + "/.well-known/jwks.json", plain, message{
			"iss": cognito, "aud": "game-client", "sub": "aaaa-1111", "token_use": "id", "cognito:username": "ada", "name": "Ada", "email": email,
		}, message{"aud": "other-client"}, "aaaa-1111 Ada"},
		"Cognito Access token": {cognito + "/.well-known/jwks.json", plain, message{
			"iss": cognito, "client_id": "game-client", "sub": "aaaa-1111", "token_use": "access", "username": "ada", "scope": "openid",
		}, message{"client_id": "other-client"}, "aaaa-1111 Chosen"},
		// Its keys name no algorithm.
		"Entra ID token": {entra + "/discovery/v2.0/keys", message{"use": "sig", "x5c": certified["x5c"], "issuer": entra + "/v2.0"}, message{
			"iss": entra + "/v2.0", "aud": "game-client", "sub": "AAAAAIkzq", "oid": "0000-2222", "tid": "aaaabbbb-0000", "ver": "2.0",
			"name": "Ada Lovelace", "preferred_username": email,
		}, message{"aud": "other-client"}, "AAAAAIkzq Ada Lovelace"},
		// All projects share these keys.
		"Firebase ID token": {"https://www.googleapis.com/service_accounts/v1/jwk/securetoken@system.gserviceaccount.com", plain, message{
			"iss": "https://securetoken.google.com/my-game", "aud": "my-game", "sub": "uid1", "user_id": "uid1", "name": "Ada",
			"firebase": message{"identities": message{"email": []string{email}}, "sign_in_provider": "password"},
		}, message{"iss": "https://securetoken.google.com/other", "aud": "other"}, "uid1 Ada"},
		"Keycloak Access token": {keycloak + "/protocol/openid-connect/certs", certified, message{
			"iss": keycloak, "aud": "account", "azp": "game-client", "sub": "f1c4-2c0c", "typ": "Bearer",
			"name": "Ada Lovelace", "preferred_username": "ada", "realm_access": message{"roles": []string{"offline_access"}},
		}, message{"azp": "other-client"}, "f1c4-2c0c ada"},
		"Supabase Access token": {supabase + "/.well-known/jwks.json", message{"use": "sig", "alg": "ES256", "key_ops": []string{"verify"}, "ext": true}, message{
			"iss": supabase, "aud": "authenticated", "sub": "123e-e89b", "role": "authenticated", "aal": "aal1", "session_id": "s1",
			"email": email, "is_anonymous": false, "user_metadata": message{"name": "Ada"},
		}, message{"iss": "https://other.supabase.co/auth/v1"}, "123e-e89b Chosen"},
	}
}

type keyring struct {
	rsa         *rsa.PrivateKey
	ecdsa       *ecdsa.PrivateKey
	certificate string // of the RSA key
}

var signingKeys = sync.OnceValue(func() (keys keyring) {
	keys.rsa, _ = rsa.GenerateKey(rand.Reader, 2048)
	keys.ecdsa, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, keys.rsa.Public(), keys.rsa)
	keys.certificate = base64.StdEncoding.EncodeToString(der)
	return keys
})

// key returns the service's signing key, and the same as it is published.
func (l loginService) key() (jwt.SigningMethod, crypto.Signer, message) {
	keys, text := signingKeys(), base64.RawURLEncoding.EncodeToString
	published := maps.Clone(l.keyFields)
	if published["alg"] == "ES256" {
		point, _ := keys.ecdsa.PublicKey.Bytes()
		maps.Copy(published, message{"kid": "k1", "kty": "EC", "crv": "P-256", "x": text(point[1:33]), "y": text(point[33:])})
		return jwt.SigningMethodES256, keys.ecdsa, published
	}
	maps.Copy(published, message{"kid": "k1", "kty": "RSA", "n": text(keys.rsa.N.Bytes()), "e": "AQAB"})
	return jwt.SigningMethodRS256, keys.rsa, published
}

func (l loginService) token(t *testing.T, changes message) string {
	t.Helper()
	claims := jwt.MapClaims{"iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, l.claims)
	maps.Copy(claims, changes)
	method, signer, _ := l.key()
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = "k1"
	text, err := token.SignedString(signer)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// mock serves the service's keys on loopback, and returns the file of a config whose jwks_url is turned to there.
func (l loginService) mock(t *testing.T, auth settings) string {
	_, _, published := l.key()
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case "https:/"+r.URL.Path == l.keysURL:
			// Keycloak lists a key for encryption too.
			encrypting := message{"kid": "k0", "kty": "RSA", "use": "enc", "alg": "RSA-OAEP", "n": published["n"], "e": "AQAB"}
			_ = json.NewEncoder(w).Encode(message{"keys": []message{encrypting, published}})
		case strings.Contains(r.URL.Path, "/x509/"):
			fmt.Fprint(w, `{"k1": "-----BEGIN CERTIFICATE-----\n…\n-----END CERTIFICATE-----\n"}`)
		case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
			fmt.Fprintf(w, `{"jwks_uri": %q}`, l.keysURL)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(mock.Close)
	auth = maps.Clone(auth)
	auth["jwks_url"] = mock.URL + strings.TrimPrefix(auth["jwks_url"], "https:/")
	text := "webrtc: {engine: off}\nauth:\n  guests: false\n"
	for key, value := range auth {
		text += "  " + key + ": " + value + "\n"
	}
	return tree(t, map[string]string{"config.yaml": text}) + "/config.yaml"
}

// documentedLogins returns the auth section for each row of the table in docs/logins.md.
func documentedLogins(t *testing.T) map[string]settings {
	t.Helper()
	page, err := os.ReadFile("../docs/logins.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Service | Token to send | `jwks_url` | `issuer` | `audience` | Also set |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]settings{}
	for _, line := range strings.Split(placeholders.Replace(table), "\n")[1:] {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(strings.ReplaceAll(cells[i], "`", ""))
		}
		auth := settings{"jwks_url": cells[3], "issuer": cells[4], "audience": cells[5]}
		for setting := range strings.SplitSeq(cells[6], ", ") {
			if key, value, ok := strings.Cut(setting, ": "); ok {
				auth[key] = value
			}
		}
		rows[cells[1]+" "+cells[2]] = auth
	}
	return rows
}

func TestEachLoginServiceWorksAsTheDocsSay(t *testing.T) {
	rows, services := documentedLogins(t), loginServices()
	if len(rows) != len(services) {
		t.Fatalf("the docs have %d rows, and there are %d mocks", len(rows), len(services))
	}
	for name, service := range services {
		t.Run(name, func(t *testing.T) {
			file := service.mock(t, rows[name])
			s := serve(t, Game{}, Options{Config: file})
			token := service.token(t, nil)
			player := dial(t, s.URL())
			if got := player.hello(message{"token": token, "name": "Chosen"}); got != "welcome "+service.welcome {
				t.Errorf("got %q, want %q", got, service.welcome)
			}
			player.Close()
			got := dial(t, s.URL()).hello(message{"token": service.token(t, service.elsewhere)})
			if !strings.HasPrefix(got, "unauthorized:") || !strings.Contains(got, "another") {
				t.Errorf("a token for another application got %q", got)
			}
			_, report, _ := command(t, Game{}, nil, "doctor", s.URL(), "--config", file, "--token", token, "--timeout", "1m")
			wantInOrder(t, report, "ok keys", "usable keys: 1", "ok token", "ok hello")
		})
	}
}

func wantInOrder(t *testing.T, report string, parts ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(report), " ")
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing from:\n%s", part, report)
			return
		}
	}
}

func TestDoctorNamesWhatMendsALoginThatIsSetUpWrongly(t *testing.T) {
	rows, services := documentedLogins(t), loginServices()
	for _, c := range []struct {
		row, key, value string
		want            []string
	}{
		{"Supabase Access token", "algorithm", "", []string{"FAIL keys", "set auth.algorithm to ES256", "FAIL hello", "(auth.algorithm)"}},
		{
			"Firebase ID token", "jwks_url", "https://www.googleapis.com/robot/v1/metadata/x509/securetoken@system.gserviceaccount.com",
			[]string{"FAIL keys", rows["Firebase ID token"]["jwks_url"], "FAIL hello", "unavailable", "auth.jwks_url"},
		},
		{"Entra ID token", "jwks_url", "https://login.example.com/.well-known/openid-configuration", []string{"FAIL keys", "use the jwks_uri"}},
		{"Cognito ID token", "jwks_url", "https://login.example.com/keys", []string{"FAIL keys", "status 404"}},
		{"Clerk Session token", "audience_claim", "", []string{"ok keys", "FAIL token", "lacks aud", `azp "https://game.example.com"`}},
		{"Auth0 ID token", "issuer", "https://login.example.com", []string{"FAIL token", "another issuer", `iss "https://login.example.com/"`, "exp 20", "See the steps"}},
		{"Auth0 ID token", "name_claim", "", []string{"warn token", "ada@example.com", "auth.name_claim", "ok hello"}},
	} {
		auth, service := maps.Clone(rows[c.row]), services[c.row]
		auth[c.key] = cmp.Or(c.value, `""`)
		file := service.mock(t, auth)
		s := serve(t, Game{}, Options{Config: file})
		exit, report, _ := command(t, Game{}, nil, "doctor", s.URL(), "--config", file, "--token", service.token(t, nil), "--timeout", "1m")
		wantInOrder(t, report, c.want...)
		if failed := strings.Contains(report, "FAIL"); failed != (exit == exitFailure) {
			t.Errorf("exit %d after:\n%s", exit, report)
		}
	}
}

func TestNameThatThePlayerCannotMendIsTidied(t *testing.T) {
	service := loginServices()["Firebase ID token"]
	s := serve(t, Game{}, Options{Config: service.mock(t, documentedLogins(t)["Firebase ID token"])})
	for claim, want := range map[string]string{
		strings.Repeat("é", 65):        strings.Repeat("é", 64),
		strings.Repeat("a", 63) + " b": strings.Repeat("a", 63),
		"Ada\tLovelace\r\n":            "Ada Lovelace",
		"\u202aAda\u202c":              "Ada",
		"Ada  L.":                      "Ada  L.",
		"\u202a\t":                     "Chosen",
	} {
		player := dial(t, s.URL())
		if got := player.hello(message{"token": service.token(t, message{"name": claim}), "name": "Chosen"}); got != "welcome uid1 "+want {
			t.Errorf("%q: got %q, want %q", claim, got, want)
		}
		player.Close()
	}
	wantPrefix(t, dial(t, s.URL()).hello(message{"token": service.token(t, message{"name": nil}), "name": "a\tb"}), "bad_name")
}
