-- From this version on, each write of incidents adjusts a problem's incidents, objects and count.
-- Wait for the transactions of older replicas, which do not. The number is the store's totalsLock.
LOCK TABLE shards IN EXCLUSIVE MODE;
SELECT pg_advisory_xact_lock(x'6c6f6f7077000002'::bigint);

UPDATE problems p SET (incidents, objects, count) = (
    SELECT count(*), count(DISTINCT object), coalesce(sum(count), 0) FROM incidents WHERE problem = p.id)
WHERE stale;

-- A problem's other totals are each at one end of an index.
CREATE INDEX incidents_worst ON incidents (problem, harm, count, (-id));
CREATE INDEX incidents_first_seen ON incidents (problem, first_seen);
CREATE INDEX incidents_last_seen ON incidents (problem, last_seen);
CREATE INDEX incidents_object_problem ON incidents (object, problem);
-- Most incidents never rise above info, and are not in this one.
CREATE INDEX incidents_once_harmful ON incidents (problem, last_seen) WHERE severity > 1;

-- The orders of the lists.
CREATE INDEX incidents_by_harm ON incidents (harm, count, (-id));
CREATE INDEX incidents_by_severity ON incidents (harm, first_seen, (-id));
CREATE INDEX incidents_by_start ON incidents (first_seen, (-id));
CREATE INDEX incidents_by_doubt ON incidents (severity, doubted_since) WHERE doubted_since IS NOT NULL;
CREATE INDEX problems_by_harm ON problems (harm, count, (-id));
CREATE INDEX problems_by_severity ON problems (harm, first_seen, (-id));
CREATE INDEX problems_by_start ON problems (first_seen, (-id));
CREATE INDEX objects_cluster ON objects (cluster);

DROP INDEX incidents_problem, incidents_object, incidents_harm, incidents_newest, incidents_doubted;
