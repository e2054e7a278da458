package store

import (
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestReplicasMigrateTogetherAndRefuseANewerSchema(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	stores := make([]*Store, 4)
	var starts errgroup.Group
	for i := range stores {
		starts.Go(func() (err error) {
			if stores[i], err = Open(t.Context(), Options{URL: url}); err == nil {
				t.Cleanup(stores[i].Close)
			}
			return err
		})
	}
	must(t, starts.Wait())

	_, err := stores[0].pool.Exec(t.Context(), `INSERT INTO schema_versions (version) VALUES (999)`)
	must(t, err)
	if _, err := Open(t.Context(), Options{URL: url}); err == nil || !strings.Contains(err.Error(), "schema version 999") {
		t.Errorf("Open = %v", err)
	}
}
