package server

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/cli"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// planted is the start of every secret, so that a secret that was cut short is found too. It
	// has no digit, because digits are dropped from wordings anyway.
	planted  = "Zqx"
	leaks    = `dial postgres://app:ZqxOne@db/shop with Bearer ZqxTwo: {"password":"ZqxThree"} token=ZqxFour`
	controls = "\u009b31m\u202e"
)

// leakyLog has secrets and control characters in each kind of text that is kept.
func leakyLog() string {
	quote := func(text string) []byte { quoted, _ := json.Marshal(text); return quoted }
	var log strings.Builder
	for i := range 200 {
		at := noon().Add(time.Duration(i-200) * time.Second).Format(time.RFC3339)
		line := func(name, level, message, rest string) {
			text := fmt.Sprintf(`{"level":%q,"ts":%q,"msg":%s,"controller":%s,"controllerKind":"Buoy","namespace":"coast","name":%s%s}`,
				level, at, quote(message), quote("buoy\x1b[2J"+controls), quote(name+controls), rest)
			fmt.Fprintf(&log, `{"log":%s,"kubernetes":{"pod_name":%s,"namespace_name":"ops","container_image":%s}}`+"\n",
				quote(text), quote("tides\x1b]0;x\a"+controls), quote("tides:v1\x1b[1m"+controls))
		}
		id := fmt.Sprintf(`,"reconcileID":"pass-%d"`, i)
		line("sampled", "info", "Reconciling", id+`,"apiKey":"ZqxFive","token":"zqxsix"`)
		line("failing", "error", "Reconciler error", id+`,"error":`+string(quote("\x1b[31m"+controls+leaks)))
		line("marked", "error", leaks, "")
		// The URL's "@" falls on either side of the cut.
		line("cut", "error", "Reconciler error", id+`,"error":"`+strings.Repeat(".", model.MaxError-i%40)+` https://app:ZqxSevenSeven@db"`)
		fmt.Fprintf(&log, `{"level":"error","ts":%q,"msg":"Reconciler error","controller":"login","namespace":"coast","password":"zqxeight"}`+"\n", at)
	}
	stale := quote(`Operation cannot be fulfilled on buoys.tides.test "audited": the object has been modified; ` + leaks)
	fmt.Fprintf(&log, `{"auditID":"a","stage":"ResponseComplete","verb":"update","requestURI":"/apis?token=ZqxTen","user":{"username":%s},`+
		`"objectRef":{"resource":"buoys","namespace":"coast","name":"audited"},"responseStatus":{"code":409,"message":%s},"stageTimestamp":%q}`+"\n",
		quote("eve\x1b[0m"+controls), stale, noon().Format(time.RFC3339))
	fmt.Fprintf(&log, `{"loopwatchSnapshot":{"type":{"kind":"Buoy"},"key":{"namespace":"coast","name":"shown"},`+
		`"snapshot":{"conditions":[{"type":"Ready","status":"False","message":%s}]}}}`+"\n", quote(leaks))
	return log.String()
}

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	if at := strings.Index(strings.ToLower(text), strings.ToLower(planted)); at >= 0 {
		t.Errorf("%s holds a secret: %q", where, text[max(0, at-80):min(len(text), at+40)])
	}
}

func wantPrintable(t *testing.T, where, text string) {
	t.Helper()
	wantNoSecret(t, where, text)
	if at := strings.IndexFunc(text, func(r rune) bool { return format.Hidden(r) && r != '\n' && r != '\t' }); at >= 0 {
		t.Errorf("%s holds a control character: %q", where, text[max(0, at-80):min(len(text), at+40)])
	}
}

// dump gives every value in the database. Blobs hold their text uncompressed.
func dump(t *testing.T, url string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	all := func(query string) []string {
		rows, _ := conn.Query(t.Context(), query)
		values, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	var text strings.Builder
	for _, query := range all(`SELECT format('SELECT coalesce(%I::text, '''') FROM %I', column_name, table_name)
		FROM information_schema.columns WHERE table_schema = current_schema()`) {
		for _, value := range all(query) {
			// A blob is a version byte and an S2 block, in hex.
			if packed, isBlob := strings.CutPrefix(value, fmt.Sprintf(`\x%02x`, wire.Current)); isBlob {
				block, hexErr := hex.DecodeString(packed)
				unpacked, err := s2.Decode(nil, block)
				if err != nil || hexErr != nil {
					t.Fatalf("%s: %v, %v", query, hexErr, err)
				}
				value = string(unpacked)
			}
			text.WriteString(value + "\n")
		}
	}
	return text.String()
}

func TestNoSecretIsStoredOrServed(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := start(t, Options{DatabaseURL: url})
	s.expect("POST /api/v1/logs", leakyLog(), http.StatusOK)
	wantNoSecret(t, "the database on arrival", dump(t, url))
	s.settle()
	stored := dump(t, url)
	wantNoSecret(t, "the database", stored)
	for _, kept := range []string{`"apiKey":"[masked]"`, "postgres://[masked]@db/shop", "Ready=False (dial", "has been modified; dial"} {
		if !strings.Contains(stored, kept) {
			t.Errorf("the dump lacks %s", kept)
		}
	}

	pages, routes := []string{"/", "/incidents", "/sources"}, []string{"/metrics", "/api/v1/sources"}
	for _, kind := range []string{"objects", "incidents", "problems"} {
		items := list[struct{ ID string }](s, kind).Items
		if len(items) == 0 {
			t.Fatalf("no %s", kind)
		}
		routes = append(routes, "/api/v1/"+kind)
		for _, item := range items {
			if pages = append(pages, "/"+kind+"/"+item.ID); kind != "objects" {
				routes = append(routes, "/api/v1/"+kind+"/"+item.ID)
			}
		}
	}
	for _, path := range pages {
		wantNoSecret(t, path, s.expect("GET "+path, "", http.StatusOK))
	}
	for _, path := range routes {
		wantPrintable(t, path, s.expect("GET "+path, "", http.StatusOK))
	}
	wantPrintable(t, "an error", s.expect("GET /api/v1/incidents?type=token%3DZqxOne%C2%9B", "", http.StatusBadRequest))
}

func TestNoSecretOrControlCharacterIsPrinted(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--output=text", "--output=json", "--output=markdown", "--explain", "--explain --output=json"} {
		var out strings.Builder
		cli.Main(t.Context(), append(strings.Fields(flags), "-"), strings.NewReader(leakyLog()), &out, &out)
		wantPrintable(t, flags, out.String())
		if !strings.Contains(out.String(), "[masked]") {
			t.Errorf("%s quotes no line:\n%s", flags, &out)
		}
	}
	var out strings.Builder
	missing := t.TempDir() + "/\x1b[2J" + controls + " token=ZqxOne"
	cli.Main(t.Context(), []string{missing}, nil, &out, &out)
	Main(t.Context(), []string{"--database-url-file", missing}, &out, &out)
	if wantPrintable(t, "an error", out.String()); strings.Count(out.String(), "token=[masked]") != 2 {
		t.Errorf("want the file named by both programs, got %s", &out)
	}
}

func TestTheServersOwnLogIsMasked(t *testing.T) {
	t.Parallel()
	for _, layout := range []string{"json", "console"} {
		var out strings.Builder
		logger, err := newLogger("info", layout, &out)
		if err != nil {
			t.Fatal(err)
		}
		text := "\x1b[2J" + controls + leaks
		logger.With(zap.String("from", text)).Warn(text, zap.Error(errors.New(text)))
		wantPrintable(t, layout, out.String())
		if strings.Count(out.String(), "@db/shop") != 3 || layout == "json" && !json.Valid([]byte(out.String())) {
			t.Errorf("got %s", &out)
		}
	}
}
