-- Each change of a problem's triage. A row that is copied to another problem keeps its number.
CREATE TABLE triage_history (
    problem bigint NOT NULL REFERENCES problems ON DELETE CASCADE,
    number bigserial,
    state text NOT NULL,
    reason text NOT NULL,
    author text NOT NULL,
    at bigint NOT NULL,
    until bigint NOT NULL,
    inherited boolean NOT NULL DEFAULT false, -- it came with incidents from another problem
    PRIMARY KEY (problem, number)
);

INSERT INTO triage_history (problem, state, reason, author, at, until, inherited)
SELECT id, triage, triage_reason, triage_by, triage_at, muted_until, triage_inherited FROM problems WHERE triage_at > 0 ORDER BY triage_at, id;

-- Clusters that are left out of the verdict and the alerts, until they send again.
CREATE TABLE retired_clusters (
    cluster text PRIMARY KEY,
    reason text NOT NULL,
    author text NOT NULL,
    at bigint NOT NULL
);
