-- Wait for the rounds of older replicas, which use both tables.
LOCK TABLE shards IN EXCLUSIVE MODE;

-- An operator's fault has no row in objects, by which a history's other incidents are found.
CREATE INDEX incidents_operator_faults ON incidents (ledger) WHERE type = 'operator-fault';

-- A row that has this holds no evidence. It tells that its name waits for a lock on that history's rows.
ALTER TABLE inbox ADD locked_ledger bigint;
