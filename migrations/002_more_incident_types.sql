-- From this version on, blobs have wire version 2, and checkpoints hold the state of more rules.
-- A replica that knows only migration 001 stops evaluating when it sees this one.
SELECT 1;
