-- wrapped is when a record last arrived whose lines could not be taken out.
ALTER TABLE sources ADD COLUMN wrapped timestamptz;

CREATE INDEX sources_wrapped ON sources (wrapped) WHERE wrapped IS NOT NULL;
