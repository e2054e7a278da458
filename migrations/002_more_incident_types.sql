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

-- When a source's latest line arrived, and when its present run of arrivals began.
ALTER TABLE sources ADD advanced bigint NOT NULL DEFAULT 0, ADD flowing_since bigint NOT NULL DEFAULT 0;

-- Its triage came with incidents from another problem, so it gives way if an unmuted one joins them.
ALTER TABLE problems ADD triage_inherited boolean NOT NULL DEFAULT false;

-- This version groups some incidents differently. Evaluate at once those that are open, and those of
-- a problem that is muted or marked resolved, so that their triage moves before any alert can fire.
UPDATE ledgers SET due = least(due, (SELECT max(arrived) FROM sources), now())
WHERE id IN (
    SELECT o.ledger FROM incidents i JOIN objects o ON o.id = i.object JOIN problems p ON p.id = i.problem
    WHERE i.current_severity > 0 OR p.triage IN ('muted', 'resolved'));

-- The history that an incident came from. An operator's fault has no row in objects to tell that.
ALTER TABLE incidents ADD ledger bigint;
