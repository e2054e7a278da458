-- The passes that failed or lost a write, which do not show that a fix works.
-- From here on, a row whose runner is a problem's id counts the sightings of that problem's error.
ALTER TABLE images ADD failed bigint NOT NULL DEFAULT 0;
