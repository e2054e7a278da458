-- Times that come from log lines are bigint nanoseconds since the Unix epoch, as in the
-- program: some logs have a rate but no date. Ids are 63-bit hashes. A NULL group, kind,
-- resource or namespace is one that no line stated.

-- One row per shard of the keys. A worker holds a row's lock while it judges that shard.
CREATE TABLE shards (
    shard smallint PRIMARY KEY
);
INSERT INTO shards SELECT generate_series(0, 15);

-- Observations that were acknowledged and are not yet judged: a row per request and shard.
CREATE TABLE inbox (
    shard smallint NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY (CACHE 16),
    cluster text NOT NULL,
    arrived timestamptz NOT NULL,
    batch bytea NOT NULL,
    PRIMARY KEY (shard, id)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
ALTER TABLE inbox ALTER batch SET STORAGE EXTERNAL;

-- One row per key: its latest observations, and the detector's state before them.
CREATE TABLE ledgers (
    id bigint PRIMARY KEY,
    family bigint NOT NULL, -- shared by the keys of one cluster and name
    shard smallint NOT NULL,
    due timestamptz, -- when the verdict may change with no new evidence
    arrived timestamptz NOT NULL, -- rounded up, so that it seldom changes
    compact boolean NOT NULL, -- its observations are folded into its state
    cluster text NOT NULL,
    ledger bytea NOT NULL
) WITH (toast_tuple_target = 8160, fillfactor = 70);
ALTER TABLE ledgers ALTER ledger SET STORAGE EXTERNAL;
CREATE INDEX ledgers_family ON ledgers (family);
CREATE INDEX ledgers_due ON ledgers (shard, due) WHERE due IS NOT NULL;
CREATE INDEX ledgers_arrived ON ledgers (shard, compact, arrived);

-- How many keys a cluster has in a shard, and how many observations were dropped at its cap.
CREATE TABLE quotas (
    cluster text NOT NULL,
    shard smallint NOT NULL,
    keys bigint NOT NULL,
    dropped bigint NOT NULL,
    PRIMARY KEY (cluster, shard)
) WITH (fillfactor = 50);

-- A key's earlier observations, each run with the detector's state before it, so that
-- late evidence is judged from the run that it falls in.
CREATE TABLE segments (
    ledger bigint NOT NULL,
    until bigint NOT NULL, -- the run holds the times before this
    arrived timestamptz NOT NULL,
    shard smallint NOT NULL,
    segment bytea NOT NULL,
    PRIMARY KEY (ledger, until)
) WITH (toast_tuple_target = 8160);
ALTER TABLE segments ALTER segment SET STORAGE EXTERNAL;
CREATE INDEX segments_arrived ON segments (shard, arrived);

CREATE TABLE objects (
    id bigint PRIMARY KEY,
    ledger bigint NOT NULL,
    cluster text NOT NULL,
    api_group text,
    kind text,
    resource text,
    namespace text,
    name text NOT NULL,
    operator text,
    controller text,
    reconciles bigint NOT NULL,
    conflicts bigint NOT NULL,
    failures bigint NOT NULL,
    writes bigint NOT NULL DEFAULT 0,
    trace json, -- what audit events and snapshots showed, for judging other objects
    rewritten boolean NOT NULL DEFAULT false, -- the trace has a burst of writes
    -- The bit length of reconciles + conflicts. It seldom changes, so its index finds the
    -- busiest objects and still leaves most updates heap-only.
    heat smallint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL
) WITH (fillfactor = 60);
CREATE INDEX objects_heat ON objects (heat);
CREATE INDEX objects_path ON objects (namespace, name); -- a name alone scans this, not the table
CREATE INDEX objects_ledger ON objects (ledger);
CREATE INDEX objects_rewritten ON objects (cluster) WHERE rewritten;

-- The columns are for filtering and ordering; body is the incident as the API gives it,
-- but for its problem, which is the column's, and its evidence.
CREATE TABLE incidents (
    id bigint PRIMARY KEY,
    problem bigint NOT NULL,
    object bigint NOT NULL,
    cluster text NOT NULL,
    kind text, -- the kind, else the resource
    resource text,
    namespace text,
    name text NOT NULL,
    operator text,
    controller text,
    type text NOT NULL,
    cause text NOT NULL,
    severity smallint NOT NULL CONSTRAINT incidents_severity_known CHECK (severity BETWEEN 1 AND 3),
    current_severity smallint NOT NULL -- 0 once resolved
        CONSTRAINT incidents_current_within_highest CHECK (current_severity BETWEEN 0 AND severity),
    harm smallint NOT NULL,
    count bigint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    arrived timestamptz NOT NULL,
    words text NOT NULL DEFAULT '', -- its names and summary in lower case, so that a search parses no JSON
    body json NOT NULL,
    evidence json NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX incidents_problem ON incidents (problem);
CREATE INDEX incidents_object ON incidents (object);
CREATE INDEX incidents_harm ON incidents (harm DESC, count DESC, id);
CREATE INDEX incidents_expiry ON incidents (arrived) WHERE current_severity = 0;
CREATE INDEX incidents_open ON incidents (cluster, controller, type, current_severity) WHERE current_severity > 0;
CREATE INDEX incidents_harmful ON incidents (problem, current_severity DESC, floor(4 * ln(count + 1.0::float8)) DESC, object)
    WHERE current_severity > 1;

-- Where the id of an incident that was merged into another now leads.
CREATE TABLE incident_redirects (
    id bigint PRIMARY KEY,
    target bigint NOT NULL
);
CREATE INDEX incident_redirects_target ON incident_redirects (target);

-- A problem whose incidents have all gone keeps its row, and so its id, but is not listed.
CREATE TABLE problems (
    id bigint PRIMARY KEY,
    family bigint NOT NULL, -- shared by problems that differ in their site alone
    cluster text NOT NULL,
    operator text,
    operator_namespace text,
    controller text,
    type text NOT NULL,
    cause text NOT NULL,
    site text,
    arrived timestamptz NOT NULL DEFAULT now(), -- its first evidence
    severity smallint NOT NULL DEFAULT 0,
    current_severity smallint NOT NULL DEFAULT 0,
    harm smallint NOT NULL DEFAULT 0,
    objects bigint NOT NULL DEFAULT 0,
    incidents bigint NOT NULL DEFAULT 0,
    count bigint NOT NULL DEFAULT 0,
    first_seen bigint NOT NULL DEFAULT 0,
    last_seen bigint NOT NULL DEFAULT 0,
    worst bigint NOT NULL DEFAULT 0, -- the incident that summary and advice come from
    summary text NOT NULL DEFAULT '',
    advice text NOT NULL DEFAULT '',
    stale boolean NOT NULL DEFAULT false, -- its incidents have changed since they were summed up
    images text[] NOT NULL DEFAULT '{}',
    moved_to bigint, -- where its incidents last went, when their cause changed
    triage text NOT NULL DEFAULT 'new'
        CONSTRAINT problems_triage_known CHECK (triage IN ('new', 'acknowledged', 'muted', 'resolved', 'regressed')),
    triage_reason text NOT NULL DEFAULT '',
    triage_by text NOT NULL DEFAULT '',
    triage_at bigint NOT NULL DEFAULT 0,
    triage_images text[] NOT NULL DEFAULT '{}', -- its images at that time
    muted_until bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);
CREATE INDEX problems_family ON problems (family);
CREATE INDEX problems_stale ON problems (id) WHERE stale;

-- What a problem's incidents counted in each minute since the Unix epoch, for its trend.
CREATE TABLE activity (
    problem bigint NOT NULL,
    minute bigint NOT NULL,
    count double precision NOT NULL,
    PRIMARY KEY (problem, minute)
) WITH (fillfactor = 80);
CREATE INDEX activity_minute ON activity (minute);

-- The passes that a runner, which is a controller of a workload in a cluster, made in each image.
CREATE TABLE images (
    runner bigint NOT NULL,
    image text NOT NULL,
    passes bigint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    arrived timestamptz NOT NULL,
    PRIMARY KEY (runner, image)
) WITH (fillfactor = 50);

-- Totals behind the Prometheus counters. They never decrease.
CREATE TABLE counters (
    cluster text NOT NULL,
    controller text NOT NULL,
    reconciles bigint NOT NULL,
    conflicts bigint NOT NULL,
    PRIMARY KEY (cluster, controller)
) WITH (fillfactor = 50);

-- What has come from each operator, or from each stream that names no pod.
CREATE TABLE sources (
    id bigint PRIMARY KEY,
    cluster text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    lines bigint NOT NULL,
    used bigint NOT NULL,
    understood bigint NOT NULL DEFAULT 0,
    pass_lines bigint NOT NULL DEFAULT 0,
    controller_lines bigint NOT NULL DEFAULT 0,
    untimed bigint NOT NULL DEFAULT 0,
    sampled_seconds bigint NOT NULL DEFAULT 0,
    formats jsonb NOT NULL DEFAULT '[]', -- [{"format": …, "lines": …}]
    last_line bigint NOT NULL,
    arrived timestamptz NOT NULL
) WITH (fillfactor = 50);

-- What could not be read or judged, and would have blocked its shard.
CREATE TABLE set_aside (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL, -- a batch as the inbox holds it, or a ledger with each segment, object and open incident
    shard smallint NOT NULL,
    cluster text NOT NULL,
    ledger bigint,
    at timestamptz NOT NULL,
    reason text NOT NULL,
    content bytea NOT NULL
);
