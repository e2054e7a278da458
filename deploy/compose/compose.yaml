# loopwatch and its neighbours on one machine: see docs/install.md.
# Nothing here asks for a password, so every port is published on loopback only.
name: loopwatch

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: loopwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-loopwatch}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=loopwatch]
      interval: 2s
      retries: 30

  loopwatch:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    environment:
      LOOPWATCH_DATABASE_URL: postgres://loopwatch@postgres/loopwatch?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:-loopwatch}
      LOOPWATCH_EXTERNAL_URL: http://127.0.0.1:9470
      LOOPWATCH_ALLOW_UNAUTHENTICATED: "true"
      LOOPWATCH_DEMO: ${LOOPWATCH_DEMO:-false}
    ports: ["127.0.0.1:9470:9470"]
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}

  fluent-bit:
    image: fluent/fluent-bit:5.1.1
    restart: unless-stopped
    command: [--config=/etc/loopwatch/fluent-bit.yaml]
    environment:
      LOOPWATCH_HOST: loopwatch
      LOOPWATCH_CLUSTER: ${LOOPWATCH_CLUSTER:-default}
    volumes:
      - ../fluent-bit/fluent-bit.yaml:/etc/loopwatch/fluent-bit.yaml:ro
      - ${LOOPWATCH_LOGS:-./logs}:/var/log/containers:ro
      - fluent-bit:/var/lib/fluent-bit/loopwatch

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    volumes:
      - ./alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/operators.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/loopwatch.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/loopwatch.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
  fluent-bit:
  prometheus:
  alertmanager:
