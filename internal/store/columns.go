package store

import (
	"bytes"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/model"
)

// column takes one value from each row, for a statement that unnests arrays.
func column[Row, Value any](rows []Row, value func(Row) Value) pgtype.FlatArray[Value] {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// joinBlobs makes one parameter of many blobs, which a statement cuts up again with substr. As an
// array they would be copied several times more, by pgx and by Postgres.
func joinBlobs(blobs [][]byte) (starts, sizes pgtype.FlatArray[int32], joined []byte) {
	next := int32(1)
	for _, blob := range blobs {
		starts, sizes = append(starts, next), append(sizes, int32(len(blob)))
		next += int32(len(blob))
	}
	return starts, sizes, bytes.Join(blobs, nil)
}

// partition separates the rows that pass a test from the rest.
func partition[Row any](rows []Row, test func(Row) bool) (passed, rest []Row) {
	for _, row := range rows {
		if test(row) {
			passed = append(passed, row)
		} else {
			rest = append(rest, row)
		}
	}
	return passed, rest
}

func int64s(ids []model.ID) []int64 {
	return column(ids, func(id model.ID) int64 { return int64(id) })
}

func textOrNull(s model.OrNull) pgtype.Text { return pgtype.Text{String: string(s), Valid: s != ""} }

func partOrNull(p model.Part) pgtype.Text { return pgtype.Text{String: p.Value, Valid: p.Known} }
