package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestOrdinaryLoadIsAllTaken(t *testing.T) {
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	var senders sync.WaitGroup
	for i := range 100 {
		senders.Go(func() { s.expect("POST /api/v1/logs", passes(fmt.Sprint("small", i), 5), 200, `"used":5`) })
	}
	senders.Wait()
	for i := range 8 {
		sender, body := s, passes(fmt.Sprint("large", i), 10_000) // 2 MB
		if i%2 == 1 {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			if _, err := io.WriteString(writer, body); errors.Join(err, writer.Close()) != nil {
				t.Fatal("cannot compress")
			}
			sender, body = s.with("Content-Encoding: gzip"), packed.String()
		}
		senders.Go(func() { sender.expect("POST /api/v1/logs", body, 200, `"used":10000`) })
	}
	senders.Wait()
}

func TestAStalledBodyTimesOut(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t), RequestTimeout: time.Second})
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	_, writeErr := io.WriteString(connection, "POST /api/v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
	if answer, err := io.ReadAll(connection); !bytes.HasPrefix(answer, []byte("HTTP/1.1 503")) {
		t.Errorf("got %s, %v", answer, errors.Join(writeErr, err))
	}
}

func TestABacklogTakesTwoLateChecksInARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const away = "no route"
		late, want := []string{"a", "", "a", "a b", away, "a", "b a", "b"}, []string{"", "", "", "a", "", "", "a", "b"}
		var got []string
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		monitorBacklog(ctx, func(context.Context, time.Duration) ([]string, error) {
			if late[len(got)] == away {
				return nil, errors.New(away)
			}
			return strings.Fields(late[len(got)]), nil
		}, func(behind []string) {
			if got = append(got, strings.Join(behind, " ")); len(got) == len(late) {
				cancel()
			}
		})
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
