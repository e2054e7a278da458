openapi: 3.0.3
info:
  title: loopwatch
  version: v1
  description: >-
    Send Kubernetes operators' logs, and read and triage what loopwatch finds in them.
    Credentials are needed only where the server has them. Later versions may add fields.
  license: {name: Apache-2.0}
servers: [{url: /}]
security: [{}, {password: []}, {token: []}]

paths:
  /api/v1/logs:
    post:
      operationId: sendLogs
      summary: Send plain text, a shipper's records, audit events or snapshots
      parameters: [$ref: "#/components/parameters/cluster", $ref: "#/components/parameters/near"]
      requestBody: {$ref: "#/components/requestBodies/Logs"}
      responses: {"200": {$ref: "#/components/responses/Stored"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/logs/{cluster}:
    post:
      operationId: sendLogsOfCluster
      summary: Send logs from a sender that cannot set a query
      parameters: [{name: cluster, in: path, required: true, schema: {type: string}}, $ref: "#/components/parameters/near"]
      requestBody: {$ref: "#/components/requestBodies/Logs"}
      responses: {"200": {$ref: "#/components/responses/Stored"}, default: {$ref: "#/components/responses/Error"}}
  /v1/logs:
    post:
      operationId: sendOTLP
      summary: Send logs over OTLP/HTTP
      parameters: [$ref: "#/components/parameters/cluster"]
      requestBody: {required: true, content: {application/x-protobuf: {}, application/json: {}}}
      responses:
        "200": {description: Committed. Skipped records are counted in partialSuccess.}
        default: {description: A google.rpc.Status.}
  /api/v1/verdict:
    get:
      operationId: getVerdict
      summary: Whether to act, in one sentence
      parameters: [$ref: "#/components/parameters/cluster"]
      responses:
        "200": {description: The verdict., content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/objects:
    get:
      operationId: listObjects
      summary: List objects
      parameters: &list
        - $ref: "#/components/parameters/cluster"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/operator"
        - $ref: "#/components/parameters/controller"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/cause"
        - $ref: "#/components/parameters/severity"
        - $ref: "#/components/parameters/current_severity"
        - $ref: "#/components/parameters/triage"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/problem"
        - $ref: "#/components/parameters/object"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/ObjectList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/objects/{id}:
    get:
      operationId: getObject
      summary: One object, with its timeline
      parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/since"]
      responses:
        "200": {description: The object., content: {application/json: {schema: {$ref: "#/components/schemas/ObjectDetail"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/incidents:
    get:
      operationId: listIncidents
      summary: List incidents
      parameters: *list
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/IncidentList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/incidents/{id}:
    get:
      operationId: getIncident
      summary: One incident, with its evidence
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200": {description: The incident., content: {application/json: {schema: {$ref: "#/components/schemas/Incident"}}}}
        "307": {description: It was merged into the one that Location names.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/problems:
    get:
      operationId: listProblems
      summary: List problems
      parameters: *list
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/ProblemList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/problems/{id}:
    get:
      operationId: getProblem
      summary: One problem, with its evidence
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200": {description: The problem., content: {application/json: {schema: {$ref: "#/components/schemas/ProblemDetail"}}}}
        "307": {description: It was merged into the one that Location names.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sources:
    get:
      operationId: listSources
      summary: List sources
      parameters:
        - $ref: "#/components/parameters/cluster"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/operator"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/SourceList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/problems/{id}/acknowledge:
    post:
      operationId: acknowledgeProblem
      summary: Say that someone is on it
      parameters: [$ref: "#/components/parameters/id"]
      requestBody: {$ref: "#/components/requestBodies/Triage"}
      responses: {"200": {$ref: "#/components/responses/Triaged"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/problems/{id}/mute:
    post:
      operationId: muteProblem
      summary: Stop its alert for a time
      parameters: [$ref: "#/components/parameters/id"]
      requestBody: {$ref: "#/components/requestBodies/Triage"}
      responses: {"200": {$ref: "#/components/responses/Triaged"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/problems/{id}/resolve:
    post:
      operationId: resolveProblem
      summary: Mark it as fixed
      parameters: [$ref: "#/components/parameters/id"]
      requestBody: {$ref: "#/components/requestBodies/Triage"}
      responses: {"200": {$ref: "#/components/responses/Triaged"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/problems/{id}/reopen:
    post:
      operationId: reopenProblem
      summary: Undo its triage
      parameters: [$ref: "#/components/parameters/id"]
      requestBody: {$ref: "#/components/requestBodies/Triage"}
      responses: {"200": {$ref: "#/components/responses/Triaged"}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/clusters:
    get:
      operationId: listClusters
      summary: List clusters, the longest silent first
      responses:
        "200": {description: Up to 1000 clusters., content: {application/json: {schema: {$ref: "#/components/schemas/ClusterList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/clusters/retire:
    post:
      operationId: retireCluster
      summary: Leave a cluster out of the verdict and the alerts until it sends again
      requestBody: {$ref: "#/components/requestBodies/Cluster"}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/clusters/restore:
    post:
      operationId: restoreCluster
      summary: Make a retired cluster count again
      requestBody: {$ref: "#/components/requestBodies/Cluster"}
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/sources/{id}/retire:
    post:
      operationId: retireCollector
      summary: Stop expecting a collector until it sends again
      parameters: [$ref: "#/components/parameters/id"]
      responses: {"204": {description: Done.}, default: {$ref: "#/components/responses/Error"}}
  /api/v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses: {"200": {description: The file., content: {application/yaml: {}}}}

components:
  securitySchemes:
    password: {type: http, scheme: basic}
    token: {type: http, scheme: bearer}

  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    near: {name: near, in: query, description: Supplies the year for klog lines, schema: {$ref: "#/components/schemas/Time"}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cluster: {name: cluster, in: query, description: An exact name, schema: {type: string}}
    namespace: {name: namespace, in: query, description: An exact name, schema: {type: string}}
    name: {name: name, in: query, description: An exact name, schema: {type: string}}
    operator: {name: operator, in: query, description: An exact name, schema: {type: string}}
    controller: {name: controller, in: query, description: An exact name, schema: {type: string}}
    kind: {name: kind, in: query, description: "A kind or plural resource, in any case", schema: {type: string}}
    type: {name: type, in: query, description: A type of incident, schema: {type: string}}
    cause: {name: cause, in: query, description: A cause of incidents, schema: {type: string}}
    severity: {name: severity, in: query, description: "The highest reached. Separate several with commas", schema: {type: string}}
    current_severity: {name: current_severity, in: query, description: "The present severity. Separate several with commas", schema: {type: string}}
    triage: {name: triage, in: query, description: "The problem's triage state. Separate several with commas", schema: {type: string}}
    until: {name: until, in: query, description: "The latest first_seen, in the same forms as since", schema: {type: string}}
    state: {name: state, in: query, description: open or resolved, schema: {type: string}}
    problem: {name: problem, in: query, description: A problem's id, schema: {type: string}}
    object: {name: object, in: query, description: An object's id, schema: {type: string}}
    q: {name: q, in: query, description: "Text to find in names and summaries, or kind/name", schema: {type: string}}
    since: {name: since, in: query, description: "An RFC 3339 time, or an age such as 90m or 2d", schema: {type: string}}
    sort: {name: sort, in: query, description: "id, or else busiest for objects and sources, and harm, severity or newest for the others", schema: {type: string}}
    cursor: {name: cursor, in: query, description: next from the previous page, schema: {type: string}}

  requestBodies:
    Logs: {required: true, content: {text/plain: {}, application/json: {}, application/x-ndjson: {}, application/msgpack: {}}}
    Cluster: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterAction"}}}}
    Triage: {content: {application/json: {schema: {$ref: "#/components/schemas/TriageAction"}}}}

  responses:
    Stored: {description: Committed to Postgres., content: {application/json: {schema: {$ref: "#/components/schemas/Outcomes"}}}}
    Triaged: {description: The problem., content: {application/json: {schema: {$ref: "#/components/schemas/ProblemDetail"}}}}
    Error: {description: Try again after a 429 or a 503., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}

  schemas:
    ID: {type: string, pattern: "^[0-9a-f]{16}$"}
    Time: {type: string, format: date-time, nullable: true}
    Severity: {type: string, enum: [info, warning, critical, null], nullable: true}
    State: {type: string, enum: [open, resolved]}
    Error:
      type: object
      properties:
        error: {type: string}
    Outcomes:
      type: object
      properties:
        used: {type: integer}
        ignored: {type: integer}
        malformed: {type: integer}
        too_large: {type: integer}
        wrapped: {type: integer}
        advice: {type: string}
    Verdict:
      type: object
      properties:
        summary: {type: string}
        unseen: {type: array, items: {type: string}}
        state: {type: string, enum: [ok, unknown, warning, critical]}
    Page:
      type: object
      properties:
        next: {type: string, nullable: true}
        total: {type: integer, description: The items on all pages. Left out for objects}
        partial: {type: boolean}
    ObjectList:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Object"}}
    IncidentList:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Incident"}}
    ProblemList:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    SourceList:
      type: object
      allOf: [$ref: "#/components/schemas/Page"]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Source"}}
    ObjectName:
      type: object
      nullable: true
      properties:
        cluster: {type: string}
        group: {type: string, nullable: true}
        kind: {type: string, nullable: true}
        resource: {type: string, nullable: true}
        namespace: {type: string, nullable: true}
        name: {type: string}
    Object:
      type: object
      allOf: [$ref: "#/components/schemas/ObjectName"]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        reconciles: {type: integer}
        conflicts: {type: integer}
        failures: {type: integer}
        writes: {type: integer}
        operator: {type: string, nullable: true}
        controller: {type: string, nullable: true}
        first_seen: {$ref: "#/components/schemas/Time"}
        last_seen: {$ref: "#/components/schemas/Time"}
        trace: {type: object, nullable: true}
    ObjectDetail:
      type: object
      allOf: [$ref: "#/components/schemas/Object"]
      properties:
        timeline: {$ref: "#/components/schemas/Timeline"}
    Incident:
      type: object
      properties:
        id: {$ref: "#/components/schemas/ID"}
        type: {type: string}
        cause: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        current_severity: {$ref: "#/components/schemas/Severity"}
        state: {$ref: "#/components/schemas/State"}
        operator: {type: string, nullable: true}
        operator_namespace: {type: string, nullable: true}
        controller: {type: string, nullable: true}
        site: {type: string, nullable: true}
        count: {type: integer}
        first_seen: {$ref: "#/components/schemas/Time"}
        last_seen: {$ref: "#/components/schemas/Time"}
        summary: {type: string}
        advice: {type: string}
        images: {type: array, items: {type: string}}
        problem: {$ref: "#/components/schemas/ID"}
        object_id: {$ref: "#/components/schemas/ID"}
        object: {$ref: "#/components/schemas/ObjectName"}
        related: {$ref: "#/components/schemas/ObjectName"}
        ending: {type: string, nullable: true}
        ended_at: {$ref: "#/components/schemas/Time"}
        per_minute: {type: number, nullable: true}
        retried: {type: boolean}
        election_lock: {type: boolean}
        writers: {type: array, items: {type: string}}
        error: {type: string, nullable: true}
        field: {type: string, nullable: true}
        fix: {type: string}
        observed: {type: array, items: {type: string}}
        inferred: {type: array, items: {type: string}}
        missing: {type: array, items: {type: string}}
        evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}}
    Evidence:
      type: object
      properties:
        time: {$ref: "#/components/schemas/Time"}
        source: {type: string}
        text: {type: string}
    Problem:
      type: object
      properties:
        id: {$ref: "#/components/schemas/ID"}
        type: {type: string}
        cause: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        current_severity: {$ref: "#/components/schemas/Severity"}
        state: {$ref: "#/components/schemas/State"}
        operator: {type: string, nullable: true}
        operator_namespace: {type: string, nullable: true}
        controller: {type: string, nullable: true}
        site: {type: string, nullable: true}
        count: {type: integer}
        first_seen: {$ref: "#/components/schemas/Time"}
        last_seen: {$ref: "#/components/schemas/Time"}
        summary: {type: string}
        advice: {type: string}
        images: {type: array, items: {type: string}}
        cluster: {type: string}
        objects: {type: integer}
        incidents: {type: integer}
        worst_incident: {$ref: "#/components/schemas/ID"}
        first_seen_in: {type: string, nullable: true}
        gone_since: {$ref: "#/components/schemas/ImageRun"}
        triage: {$ref: "#/components/schemas/Triage"}
    ProblemDetail:
      type: object
      allOf: [$ref: "#/components/schemas/Problem"]
      properties:
        worst_incidents: {type: array, items: {$ref: "#/components/schemas/Incident"}}
        history: {type: array, items: {$ref: "#/components/schemas/TriageChange"}}
        cluster_retired: {type: boolean}
    ImageRun:
      type: object
      nullable: true
      properties:
        image: {type: string}
        passes: {type: integer}
        first_seen: {$ref: "#/components/schemas/Time"}
        last_seen: {$ref: "#/components/schemas/Time"}
    Triage:
      type: object
      properties:
        reason: {type: string, nullable: true}
        by: {type: string, nullable: true}
        at: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [new, acknowledged, muted, resolved, regressed]}
        expired: {type: boolean}
    TriageChange:
      type: object
      allOf: [$ref: "#/components/schemas/Triage"]
      properties:
        inherited: {type: boolean}
    ClusterList:
      type: object
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
    Cluster:
      type: object
      properties:
        name: {type: string}
        last_arrival: {$ref: "#/components/schemas/Time"}
        retired:
          type: object
          nullable: true
          properties:
            reason: {type: string, nullable: true}
            by: {type: string, nullable: true}
            at: {$ref: "#/components/schemas/Time"}
    ClusterAction:
      type: object
      required: [cluster]
      properties:
        cluster: {type: string}
        reason: {type: string, maxLength: 500}
    TriageAction:
      type: object
      properties:
        was: {allOf: [$ref: "#/components/schemas/Triage"], description: The triage that was read. The answer is 409 if it has changed}
        until: {$ref: "#/components/schemas/Time"}
        reason: {type: string, maxLength: 500}
        for: {type: string, example: 2d, description: A mute takes this or until}
    Timeline:
      type: object
      properties:
        from: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        clipped: {type: boolean}
        estimated_until: {$ref: "#/components/schemas/Time"}
        lanes: {type: array, items: {$ref: "#/components/schemas/Lane"}}
        lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
        status: {type: object, nullable: true}
        status_at: {$ref: "#/components/schemas/Time"}
        outcomes: {type: array, items: {$ref: "#/components/schemas/LastOutcome"}}
    Lane:
      type: object
      properties:
        name: {type: string}
        audited: {type: boolean}
        passes: {type: array, items: {type: integer}}
        conflicts: {type: array, items: {type: integer}}
        failures: {type: array, items: {type: integer}}
        writes: {type: array, items: {type: integer}}
        status_writes: {type: array, items: {type: integer}}
        replicas: {type: integer}
        restarts: {type: array, items: {$ref: "#/components/schemas/Restart"}}
    Restart:
      type: object
      properties:
        time: {$ref: "#/components/schemas/Time"}
        pod: {type: string}
        image: {type: string, nullable: true}
    Line:
      type: object
      allOf: [$ref: "#/components/schemas/Evidence"]
      properties:
        event: {type: string}
    LastOutcome:
      type: object
      properties:
        controller: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        failed: {type: boolean}
        error: {type: string, nullable: true}
    Source:
      type: object
      properties:
        id: {$ref: "#/components/schemas/ID"}
        cluster: {type: string}
        namespace: {type: string, nullable: true}
        name: {type: string}
        kind: {type: string}
        operator: {type: boolean}
        format: {type: string, nullable: true}
        formats: {type: array, items: {$ref: "#/components/schemas/FormatLines"}}
        lines: {type: integer}
        understood: {type: number}
        logs_passes: {type: boolean}
        sampled: {type: boolean}
        last_line: {$ref: "#/components/schemas/Time"}
        last_arrival: {$ref: "#/components/schemas/Time"}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        scan: {$ref: "#/components/schemas/Heartbeat"}
    FormatLines:
      type: object
      properties:
        format: {type: string}
        lines: {type: integer}
    Gap:
      type: object
      properties:
        kind: {type: string}
        effect: {type: string}
        step: {type: string}
    Heartbeat:
      type: object
      properties:
        at: {$ref: "#/components/schemas/Time"}
        began: {$ref: "#/components/schemas/Time"}
        collector: {type: boolean}
        reads_logs: {type: boolean}
        unseen: {type: array, nullable: true, items: {type: string}}
