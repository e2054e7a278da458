-- logged is when a log line last arrived. Unlike arrived, snapshots and audit events do not move it.
ALTER TABLE sources
    ADD COLUMN logged timestamptz,
    ADD COLUMN heartbeat jsonb, -- a scan's latest: see model.Heartbeat
    ADD COLUMN heartbeat_at bigint NOT NULL DEFAULT 0;

UPDATE sources SET logged = arrived
WHERE NOT formats @> '[{"format": "audit"}]' AND NOT formats @> '[{"format": "snapshot"}]' OR controller_lines + pass_lines > 0;

CREATE INDEX sources_scans ON sources (cluster) WHERE heartbeat IS NOT NULL;
