-- What a source's log shows of the program that wrote it. See model.Conduct.
ALTER TABLE sources
    ADD COLUMN is_operator boolean NOT NULL DEFAULT false,
    ADD COLUMN logs_outcomes boolean NOT NULL DEFAULT false,
    ADD COLUMN milestones jsonb NOT NULL DEFAULT '[]'; -- [{"at": …, "controller": …, "exit": …}]

UPDATE sources SET is_operator = true WHERE pass_lines > 0;
