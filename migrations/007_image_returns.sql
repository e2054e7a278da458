-- When an image last took over again from another, as in a rollback, or 0.
ALTER TABLE images ADD returned bigint NOT NULL DEFAULT 0;
