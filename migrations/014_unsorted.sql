-- A small request is one row of the inbox, in a shard that has no keys of its own.
INSERT INTO shards VALUES (16);

-- These tables change all the time, so they are analysed often. A sample of 3,000 rows is enough
-- for their plans, and costs a tenth of the default.
DO $$
DECLARE c record;
BEGIN
    FOR c IN SELECT attrelid::regclass AS tbl, attname FROM pg_attribute
        WHERE attrelid = ANY ('{objects,incidents,activity,segments}'::regclass[]) AND attnum > 0 AND NOT attisdropped AND attname <> 'segment'
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 10', c.tbl, c.attname);
    END LOOP;
END $$;
ALTER INDEX incidents_worst ALTER 4 SET STATISTICS 10;
ALTER INDEX incidents_by_harm ALTER 3 SET STATISTICS 10;
ALTER INDEX incidents_by_severity ALTER 3 SET STATISTICS 10;
ALTER INDEX incidents_by_start ALTER 2 SET STATISTICS 10;
ALTER INDEX incidents_harmful ALTER 3 SET STATISTICS 10;
