-- From this version on, blobs have wire version 4.

-- The pod labels that --alert-labels picks, from the pod that logged last. See model.PickedLabels.
ALTER TABLE sources ADD COLUMN pod_labels text, ADD COLUMN pod_labels_at bigint NOT NULL DEFAULT 0;

-- The alert that a problem is part of. Its labels are those of the problem that the fault began as,
-- and are handed on when incidents are regrouped, so several rows may have one first_problem.
CREATE TABLE alerts (
    problem bigint PRIMARY KEY REFERENCES problems ON DELETE CASCADE,
    first_problem bigint NOT NULL,
    operator text,
    operator_namespace text,
    controller text,
    type text NOT NULL,
    cause text NOT NULL,
    pod_labels text,
    began bigint NOT NULL,
    ended bigint,
    -- Each text is a new series in Prometheus, so it is kept until its diagnosis changes.
    text jsonb, -- see query.AlertText
    diagnosis text,
    incident bigint, -- the one that the text is about
    revisions integer NOT NULL DEFAULT 0
);

INSERT INTO alerts (problem, first_problem, operator, operator_namespace, controller, type, cause, began)
SELECT id, id, operator, operator_namespace, controller, type, cause, first_seen FROM problems WHERE current_severity >= 2;
UPDATE problems SET stale = true WHERE current_severity >= 2;
