-- From this version on, blobs have wire version 2, and checkpoints hold the state of more rules.
-- A replica that knows only migration 001 stops evaluating when it sees this one.

-- What keeps the verdict from being "ok" while no problem is open. Each index holds only the few
-- rows that are in doubt.
ALTER TABLE objects
    ADD last_failure json, -- its last pass, if that failed
    ADD failed_at bigint,
    ADD failure_lapses timestamptz; -- when that no longer counts, by the server's clock
CREATE INDEX objects_failing ON objects (failure_lapses) WHERE failure_lapses IS NOT NULL;
ALTER TABLE incidents ADD doubted_since timestamptz; -- set if its end was not seen
CREATE INDEX incidents_doubted ON incidents (doubted_since) WHERE doubted_since IS NOT NULL;
