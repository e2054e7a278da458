-- An operator's fault has no row in objects, by which a history's other incidents are found.
CREATE INDEX incidents_operator_faults ON incidents (ledger) WHERE type = 'operator-fault';
