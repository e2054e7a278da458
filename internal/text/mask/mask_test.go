package mask

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
)

// Each secret is marked «thus». Keys are split so that no scanner takes them for real.
func secrets() []string {
	return []string{
		`Authorization: Bearer «plainword» was refused`,
		`sent bearer «a1b2c3d4» to the gate`,
		`header Basic «dXNlcjpwYXNz» refused`,
		`Authorization: Token «abcdef» refused`,
		`map[Accept:[json] Authorization:«[Bearer abc]» Host:[gate]]`,
		`{"Authorization":«["Basic abc"]»,"Accept":["json"]}`,
		`Cookie: «session=abc; theme=dark»`,
		`parse «eyJ` + `hbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln» failed`,
		`dial postgres://«app:pa/ss@word»@db:5432/shop failed`,
		`clone https://«tok3n»@git.test/a.git and redis://«:pw»@cache`,
		`Get "https://gate.test/v1?user=a&access_token=«abc»&sig=«x%2By»&page=2": EOF`,
		`https://gate.test/?key=«abc»\u0026token=«def»\u0026page=2`,
		`open app:«p@ss»@tcp(db:3306)/shop`,
		`host=db password=«a,b;c)d» sslmode=off`,
		`host=db password='«two words»' sslmode=off`,
		`Server=db;Pwd=«hunter2»;Database=shop`,
		`{"password":"«say \"hi\" \\»","user":"app"}`,
		`{"db_password": "«lower»", "apiKey": "«k»", "client_secret": "«lower»", "token":"«lower»"}`,
		`{"secret":"«S3cret!»","key":"«9f86d081884c7d659a2feaa0c55ad015»"}`,
		`Config{User:"app", Password:"«x»", Token:"«lower»"}`,
		`{User:app Password:«hunter» Port:5432}`,
		`{Token:«[104 105]» Port:1}`,
		`AWS_SECRET_ACCESS_KEY=«ab/cD+ef» X-Vault-Token: «abc123» next`,
		`[{"name":"DB_PASSWORD","value":"«hunter»"},{"name":"DB_HOST","value":"db"}]`,
		`run --password «hunter2» --token=«abc» --verbose`,
		`ALTER ROLE app PASSWORD '«hunter»' failed`,
		`invalid token: «abc123XYZ»`,
		"user: app\npassword: «swordfish»\nport: 1",
		"-----BEGIN EC PRIVATE KEY-----«\nMHcCAQEE\nAwEH==\n»-----END EC PRIVATE KEY----- is bad",
		`«MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj»`,
		`{"kind":"Secret","data":«{"a":"YQ==","b":"Yg=="}»,"type":"Opaque"}`,
		`{"stringData":«{"a":"x}y"}»,"type":"Opaque"}`,
		`&Secret{Data:«map[string][]byte{a: [104 105],}»,Type:Opaque}`,
		"kind: Secret\ndata:«\n  a: YQ==\n  b: Yg==»\ntype: Opaque",
		`keys «AKIA` + `QQQQWWWWEEEERRRR», «ghp` + `_aaaabbbbccccdddd1111» and «xoxb` + `-1111-2222-aaaabbbb»`,
		`keys «hvs` + `.CAESIaaaa1111bbbb», «s` + `.Aa1Bb2Cc3Dd4Ee5Ff6Gg7Hh8» and «AIza` + `Syaaaabbbbcccc1111»`,
		`post https://hooks.slack.com/services/«T0/B0/abc» failed`,
	}
}

func innocents() []string {
	return []string{
		`Secret "db-password" not found`,
		`read the credentials: Secret "login" not found`,
		`get token: secrets "api-token" not found`,
		`get password: passwords.v2.forge.test "root" not found`,
		`get "db-password": connection refused`,
		`refresh token: oauth2: cannot fetch token: 401 Unauthorized`,
		`failed to read password: EOF`,
		`failed to renew token: timeout`,
		`{"secret":"shop/db","secretName":"db","key":"shop/cart-7d9f8b6c5d","tlsSecret":"web-tls"}`,
		`{"controllerKind":"ApiToken","ApiToken":{"name":"admin","namespace":"shop"},"apitoken":"shop/admin"}`,
		`"Reconciling" ApiToken="shop/admin" Password="shop/root" AccessToken="admin" Secret="shop/db"`,
		`ApiToken shop/admin: Ready=False`,
		`sync shop/db-password: generation=2`,
		`{"reconcileID":"7190a8c1-dc40-475b-a9e8-b9d415239b26","pass":3,"key":"DB_PASSWORD"}`,
		`Operation cannot be fulfilled on secrets "api-token": the object has been modified; please apply your changes`,
		`system:serviceaccount:api-token:manager`,
		`invalid bearer token, basic authentication failed, Bearer realm="gate"`,
		`Get "https://10.0.0.1:443/apis/a@b?watch=true": ssh://git@git.test/a oci://tool:v1@sha256:abc`,
		`{"automountServiceAccountToken":true,"password":"","data":{"name":"cart"}}`,
		`sk-cluster-production-7d9f8b6c5d s.reconcileEverythingNow`,
	}
}

func TestSecretsAreHiddenAndTheRestStaysAtAnyDepthOfEscaping(t *testing.T) {
	for _, marked := range append(secrets(), innocents()...) {
		for depth := range 4 {
			var text, want string
			for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
				if text += part; i%2 == 1 {
					part = Placeholder
				}
				want += part
			}
			if got := String(text); got != want {
				t.Errorf("at depth %d:\n got %s\nwant %s", depth, got, want)
				break
			}
			if again := String(want); again != want {
				t.Errorf("masked twice:\n got %s\nwant %s", again, want)
			}
			if strings.HasPrefix(marked, "«") {
				break // A whole record, which nothing quotes.
			}
			marked = strconv.Quote(marked)
		}
	}
}

const ordinary = `{"level":"error","ts":"2026-05-04T12:00:00.123Z","msg":"Reconciler error","controller":"buoy","controllerKind":"Buoy",` +
	`"namespace":"coast","name":"north","reconcileID":"7190a8c1-dc40-475b-a9e8-b9d415239b26","error":"get token: Secret \"login\" not found"}`

func TestOrdinaryTextIsNotCopied(t *testing.T) {
	text := []byte(ordinary)
	if n := testing.AllocsPerRun(10, func() { Bytes(text) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func FuzzBytes(f *testing.F) {
	for _, seed := range append(secrets(), innocents()...) {
		f.Add([]byte(strings.NewReplacer("«", "", "»", "").Replace(seed)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		before := bytes.Clone(text)
		masked := Bytes(text)
		if !bytes.Equal(text, before) {
			t.Fatal("the input was changed")
		}
		if !bytes.Equal(masked, text) && !bytes.Contains(masked, []byte(Placeholder)) {
			t.Fatalf("text was lost without a trace: %q", masked)
		}
		if got := String(`password="Planted1" ` + string(text)); !strings.HasPrefix(got, `password="`+Placeholder) {
			t.Fatalf("later text uncovered a secret: %q", got)
		}
	})
}

func BenchmarkBytes(b *testing.B) {
	for name, line := range map[string]string{"ordinary": ordinary, "secret": ordinary + ` password="hunter2"`} {
		b.Run(name, func(b *testing.B) { measure(b, []byte(line)) })
	}
}

// A rule that is not linear shows as a rate that falls with the size.
func BenchmarkRepeatedOpenings(b *testing.B) {
	for _, unit := range []string{"key=", `key:"`, "a://b:c/", "sk-", "@tcp(", "-----BEGIN ", "data:{", "basic ", `\`, "token ", "data:\n", "key:-"} {
		for _, size := range []int{1 << 14, 1 << 18} {
			b.Run(strconv.Quote(unit)+strconv.Itoa(size), func(b *testing.B) { measure(b, bytes.Repeat([]byte(unit), size/len(unit))) })
		}
	}
}

func measure(b *testing.B, text []byte) {
	b.Helper()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		Bytes(text)
	}
}
