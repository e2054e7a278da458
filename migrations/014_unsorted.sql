-- A small request is one row of the inbox, in a shard that has no keys of its own.
INSERT INTO shards VALUES (16);

-- Ids do not tell which row has waited longest: connections reserve them in advance, and evidence
-- that goes back to the inbox takes a new one.
ALTER TABLE inbox DROP CONSTRAINT inbox_pkey, ADD PRIMARY KEY (shard, arrived, id);
