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
		`Server=db;Pwd={«a;b}}c»};Database=shop`,
		`ALTER USER app IDENTIFIED BY '«it''s»' failed`,
		`env [{DB_USER app nil} {DB_PASSWORD «two words» nil} {API_TOKEN  nil}]`,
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
		`Secret "db" is invalid: [data[tls.key]: Invalid value: "«abc»": bad, stringData.login: Invalid value: "«a b»"]`,
		`Kite "red" is invalid: spec.auth.password: Invalid value: "«short»": too short`,
		`spec.apiToken: Unsupported value: "«abc»", data[a]: Invalid value: «[]byte{0x68, 0x69}»: bad`,
		`CREATE USER 'a'@'%' IDENTIFIED WITH caching_sha2_password BY '«two words»' failed`,
		`alter user app identified by «tiger» account unlock`,
		`GRANT ALL ON a.* TO b IDENTIFIED BY "«x»"; SET PASSWORD FOR b = '«y»'; SELECT PASSWORD('«z»')`,
		`<user>app</user><db:Password>«two words»</db:Password>`,
		`<token><![CDATA[«abc»]]></token> <entry key="db.password">«abc»</entry>`,
		`<name>fs.secret.key</name> <value>«abc»</value> \u003cpassword\u003e«abc»\u003c/password\u003e`,
		`client-key-data: «QUJDRA==» pw=«swordfish» pass=«hunter2» {"psk":"«Tr0ub4dor»"} creds: «app:s3cret»`,
		`[{"value":"«hunter»","name":"DB_PASSWORD"},{"value":"db","name":"DB_HOST"}]`,
		"- value: «hunter»\n  name: API_TOKEN\n- value: db\n- name: PASSWORD",
		`curl -sS -u app:«hunter» https://gate.test; curl --user=app:«x» -k; curl -u 'app:«a b»'`,
		`<Password type="text">«abc»</Password> {"name":"PW","val":"«abc»"} Endpoint=sb://a;SharedAccessKey=«abc»`,
		`https://fn.test/api?code=«aB3dE5fG7hI9jK1lM3» app:«aB3dE5fG7hI9jK1lM3»@db/shop AUTH «aB3dE5fG7hI9jK1lM3»`,
		`mysqldump -uroot -p«hunter» -h db`,
		`redis-cli -h cache -a «hunter» ping; sshpass -p «hunter» ssh; docker login -u app -p '«a b»'`,
		`tool -password «hunter2» --password «swordfish» --verbose`,
		`["tool","--password","«hunter»","--user","app:«hunter»"] ["mysql","-p«hunter»"]`,
		`jdbc:oracle:thin:app/«tiger»@//db:1521/shop, sqlplus app/«tiger»@shop, dial app:«tiger»@db:5432`,
		`Post "https://discord.com/api/webhooks/«123/aB3dE5fG7hI9jK1lM3nO-x»": EOF`,
		`https://a.webhook.office.com/webhookb2/«a-b@c-d/IncomingWebhook/9f86d081884c7d659a2feaa0c55ad015/e» failed`,
		`https://api.telegram.org/bot«123:AA-bb»/sendMessage https://chat.test/hooks/«x9k2m4p6q8r1s3t5u7v9w2y4z6»`,
	}
}

func innocents() []string {
	return []string{
		`data[bad key]: Invalid value: "bad key", data[a/b]: Invalid value: "a/b", spec.size: Invalid value: "huge"`,
		`spec.secretName: Invalid value: "My_Name", spec.token: Invalid value: "string": is immutable`,
		`the bucket identified by "logs" is gone; usage: login <password> <token> [flags]`,
		`pass=12 pass=second pass="7190a8c1-dc40-475b-a9e8-b9d415239b26" first pass: NotFound creds=shop/aws-1`,
		`GET /a?code=404 code=NotFound`,
		`mkdir -p /data; mysql -p shop -P3306; docker run -u 1000:1000 -p 80:80; kubectl --user system:admin`,
		`[{"name":"HOST","value":"db"},{"name":"DB_PASSWORD","valueFrom":{}}] flag --password is required`,
		`Post "https://hook.ops.svc:443/webhook/validate-sky-test-v1alpha1-kite?timeout=10s": EOF`,
		`User "oidc:ann@example.test" pulls tool:v1@sha256:123 at k8s.io/api@v0.30.1/types.go:12`,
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
	for _, unit := range []string{"key=", `key:"`, "a://b:c/", "sk-", "@tcp(", "-----BEGIN ", "data:{", "basic ", `\`, "token ", "data:\n", "key:-", " -u", " -p", "value:", "<key>", "a:b@", "://a/hooks/", "IDENTIFIED ", ": Invalid value: "} {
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
