-- The running replicas, so that each can tell whether the others have its configuration.
CREATE TABLE replicas (
    name text PRIMARY KEY, -- its host and port
    digest bigint NOT NULL, -- of its configuration file
    outdated boolean NOT NULL, -- a replica with another file may have evaluated since it applied its own
    seen timestamptz NOT NULL
);
