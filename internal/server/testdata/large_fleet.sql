-- A million objects in five clusters, and 100,000 incidents in 300 problems. Problem 1 has
-- 20,000 of them; one in 25 is open. $noon is the server's clock.
CREATE FUNCTION pg_temp.scatter(n bigint) RETURNS bigint IMMUTABLE LANGUAGE sql
    RETURN hashint8extended(n, 0) & 9223372036854775807;

-- Most objects have had a handful of passes, so their ranks tie in large groups.
INSERT INTO objects (id, ledger, cluster, api_group, kind, resource, namespace, name, operator, controller,
    reconciles, conflicts, failures, heat, first_seen, last_seen)
SELECT pg_temp.scatter(n), pg_temp.scatter(n), 'region-' || n % 5, 'tides.test', 'Buoy' || n % 60, 'buoy' || n % 60 || 's',
    'coast-' || n % 2000, 'mooring-line-' || n, 'tide-operator-' || n % 20, 'buoy' || n % 60,
    passes, 0, 0, floor(ln(passes + 0.5::float8) / ln(2::float8)) + 1, $noon - 86400000000000 * 3, $noon - n * 172800000::bigint
FROM generate_series(1, 1000000) AS n, LATERAL (SELECT 1 + n % 23 + 1000000 / n / 50 AS passes) AS p;

INSERT INTO incidents (id, problem, object, cluster, kind, resource, namespace, name, operator, controller, type, cause,
    severity, current_severity, harm, count, first_seen, last_seen, arrived, words, body, evidence)
SELECT pg_temp.scatter(-n), problem, pg_temp.scatter(n), cluster, kind, lower(kind) || 's', namespace, name, operator, lower(kind), type, cause,
    severity, current, CASE severity WHEN 1 THEN current ELSE current * 4 + severity END, 1 + n % 977,
    $noon - 86400000000000 - n * 1728000000::bigint, $noon - n * 1728000000::bigint, to_timestamp($noon / 1000000000),
    lower(concat_ws(' ', operator, kind, kind, namespace || '/' || name, summary)),
    json_build_object('id', lpad(to_hex(pg_temp.scatter(-n)), 16, '0'), 'type', type, 'cause', cause,
        'severity', (ARRAY['info', 'warning', 'critical'])[severity], 'state', CASE current WHEN 0 THEN 'resolved' ELSE 'open' END,
        'object', json_build_object('cluster', cluster, 'kind', kind, 'resource', lower(kind) || 's', 'namespace', namespace, 'name', name),
        'object_id', lpad(to_hex(pg_temp.scatter(n)), 16, '0'), 'operator', operator, 'count', 1 + n % 977,
        'summary', summary, 'advice', summary, 'fix', summary, 'observed', ARRAY[summary, summary, summary], 'inferred', ARRAY[summary]),
    json_build_array(json_build_object('source', operator, 'text', repeat(summary, 5)))
FROM generate_series(1, 100000) AS n,
    LATERAL (SELECT CASE WHEN n % 5 = 0 THEN 1 ELSE 2 + n / 5 % 299 END AS problem) AS p,
    LATERAL (SELECT 'region-' || problem % 5 AS cluster, 'Buoy' || problem % 60 AS kind, 'tide-operator-' || problem % 20 AS operator,
        'coast-' || n % 2000 AS namespace, 'mooring-line-' || n AS name,
        CASE WHEN problem = 1 THEN 3 WHEN problem % 4 = 0 THEN 2 ELSE 1 END AS severity OFFSET 0) AS who,
    LATERAL (SELECT CASE severity WHEN 1 THEN 'conflict' ELSE 'hot-loop' END AS type,
        CASE severity WHEN 1 THEN 'stale-cache' ELSE 'self-triggered' END AS cause,
        CASE WHEN n / 5 % 25 = 0 THEN severity ELSE 0 END AS current,
        kind || ' ' || namespace || '/' || name || ' was reconciled again and again by ' || operator ||
            ', which writes its status in each pass and so wakes itself up.' AS summary OFFSET 0) AS what;

INSERT INTO problems (id, family, cluster, operator, controller, type, cause, severity, current_severity, harm,
    objects, incidents, count, first_seen, last_seen, worst, summary)
SELECT problem, problem, min(cluster), min(operator), min(controller), min(type), min(cause), max(severity), max(current_severity), max(harm),
    count(*), count(*), sum(count), min(first_seen), max(last_seen), min(id), min(words)
FROM incidents GROUP BY problem;

INSERT INTO activity SELECT id, $noon / 60000000000 - ago, 5 FROM generate_series(0, 1439) AS ago, problems;
INSERT INTO counters SELECT 'region-' || n % 5, 'buoy' || n / 5, 40000, 900 FROM generate_series(0, 299) AS n;
INSERT INTO quotas SELECT 'region-' || n, shard, 12500, 0 FROM generate_series(0, 4) AS n, shards;
INSERT INTO sources (id, cluster, namespace, name, lines, used, last_line, arrived)
SELECT n, 'region-' || n % 5, 'tides', 'tide-operator-' || n / 5, 90000, 50000, $noon, to_timestamp($noon / 1000000000)
FROM generate_series(0, 999) AS n;
