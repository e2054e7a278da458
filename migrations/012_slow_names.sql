-- From this version on, blobs have wire version 5.

ALTER TABLE inbox
    ADD slow boolean NOT NULL DEFAULT false, -- it takes long, and is evaluated apart from its shard
    ADD family bigint; -- its one name, if it is slow or waits for a row that is
CREATE INDEX inbox_slow ON inbox (family) WHERE slow;

ALTER TABLE ledgers
    ADD outdated_after bigint, -- the segments that end later have outdated checkpoints
    ADD deleted_until bigint NOT NULL DEFAULT 0; -- where the segments that retention has deleted ended

-- No query compares these, and ANALYZE would sort them each time.
ALTER TABLE inbox ALTER batch SET STATISTICS 0;
ALTER TABLE ledgers ALTER ledger SET STATISTICS 0;
ALTER TABLE segments ALTER segment SET STATISTICS 0;

-- No plan rests on these tables' statistics, and their rows change all the time.
ALTER TABLE inbox SET (autovacuum_analyze_threshold = 1000000);
ALTER TABLE ledgers SET (autovacuum_analyze_threshold = 1000000);

-- Totals below 32 now share one heat.
UPDATE objects SET heat = 0 WHERE heat BETWEEN 1 AND 5;
