-- What the lists need of an incident, so that they parse no JSON.
ALTER TABLE incidents
    ADD COLUMN ending text, -- recovered or silent, once it has ended
    ADD COLUMN ended_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN rivals jsonb; -- the names of the other operators in a fight

-- Postgres cannot take a field out of JSON that holds a NUL.
UPDATE incidents SET
    ending = body ->> 'ending',
    ended_at = CASE WHEN body ->> 'ended_at' ~ '^\d{4}-'
        THEN extract(epoch FROM (body ->> 'ended_at')::timestamptz)::bigint * 1000000000 ELSE 0 END,
    rivals = CASE WHEN cause = 'competing-writer' AND json_typeof(body -> 'writers') = 'array' THEN (
        SELECT jsonb_agg(regexp_replace(writer, '^system:serviceaccount:[^:]*:([^ ]*).*', '\1'))
        FROM json_array_elements_text(body -> 'writers') AS writer) END
WHERE severity > 1 AND strpos(body::text, '\u0000') = 0;

CREATE INDEX incidents_newest ON incidents (first_seen DESC, id);
CREATE INDEX incidents_fights ON incidents (object) WHERE rivals IS NOT NULL;
