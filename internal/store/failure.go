package store

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loopwatch/loopwatch/internal/history/wire"
)

// Failure is why a call to the store failed, in terms that a user can act on.
type Failure int

// The failures.
const (
	// Unexpected is a fault in loopwatch itself.
	Unexpected Failure = iota
	// Unreachable means that no connection to Postgres could be made or kept.
	Unreachable
	// TimedOut means that a statement did not finish in time.
	TimedOut
	// Refused means that Postgres answered with an error, such as for a missing privilege.
	Refused
	// Damaged means that Postgres answered, but what it holds cannot be read.
	Damaged
)

// FailureOf classifies an error from the store.
func FailureOf(err error) Failure {
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, wire.ErrDamaged), errors.As(err, new(pgx.ScanArgError)):
		return Damaged
	case answered:
		return failureOfCode(answer.Code)
	case errors.Is(err, ErrStalled), errors.As(err, new(*pgconn.ConnectError)):
		return Unreachable
	case timedOut(err):
		return TimedOut
	case errors.As(err, new(net.Error)), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed):
		return Unreachable
	default:
		return Unexpected
	}
}

func failureOfCode(sqlState string) Failure {
	switch {
	// A connection exception, or a server that is stopping or starting.
	case strings.HasPrefix(sqlState, "08"), sqlState == "57P01", sqlState == "57P02", sqlState == "57P03":
		return Unreachable
	// statement_timeout or lock_timeout has passed.
	case sqlState == "57014", sqlState == "55P03":
		return TimedOut
	// A table or an index is corrupt.
	case sqlState == "XX001", sqlState == "XX002":
		return Damaged
	default:
		return Refused
	}
}
