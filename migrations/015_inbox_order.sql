-- Ids do not tell which row has waited longest: connections reserve them in advance, and evidence
-- that goes back to the inbox takes a new one.
ALTER TABLE inbox DROP CONSTRAINT inbox_pkey, ADD PRIMARY KEY (shard, arrived, id);
