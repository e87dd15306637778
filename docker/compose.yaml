# From the top of the checkout, with a folder that holds study.toml:
#   export MARINEGUARD_STUDY_DIR=/path/to/folder DAGSTER_PG_PASSWORD=...
#   docker compose -f docker/compose.yaml up --build
# Without a GPU, add: -f docker/compose.cpu.yaml
name: marineguard

x-dagster: &dagster
  image: marineguard:cpu
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  environment: &environment
    DAGSTER_HOME: /opt/dagster
    DAGSTER_PG_HOST: postgres
    DAGSTER_PG_PORT: "5432"
    DAGSTER_PG_PASSWORD: &password ${DAGSTER_PG_PASSWORD:?choose a password for the database}
    MARINEGUARD_LOGS: /data/logs
  volumes:
    - &instance ./compose/dagster.yaml:/opt/dagster/dagster.yaml:ro
    - ./compose/workspace.yaml:/opt/dagster/workspace.yaml:ro
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
    code: {condition: service_healthy}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_DB: postgres
      POSTGRES_PASSWORD: *password
    volumes:
      - history:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 5s
      start_period: 60s

  # Every run executes here, so this alone has the study and the GPU.
  code:
    <<: *dagster
    # A run that was killed here is told by its host name, which must outlast the container.
    hostname: code
    image: marineguard:cuda
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    command: [dagster, code-server, start, -m, marineguard_pipeline.definitions, -h, 0.0.0.0, -p, "4000"]
    environment:
      <<: *environment
      MARINEGUARD_STUDY: /studies/study.toml
      MARINEGUARD_STORE: /data/store
      MARINEGUARD_CACHE: /data/cache
      # Passed on where they are set.
      MARINEGUARD_DASK_SCHEDULER:
      COPERNICUSMARINE_SERVICE_USERNAME:
      COPERNICUSMARINE_SERVICE_PASSWORD:
    volumes:
      - *instance
      - ${MARINEGUARD_STUDY_DIR:?name the folder that holds study.toml}:/studies:ro
      - data:/data
    healthcheck:
      test: [CMD, dagster, api, grpc-health-check, -p, "4000"]
      start_period: 120s
    depends_on:
      postgres: {condition: service_healthy}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  webserver:
    <<: *dagster
    command: [dagster-webserver, -w, /opt/dagster/workspace.yaml, -h, 0.0.0.0, -p, "3000"]
    # The UI has no login.
    ports: ["127.0.0.1:3000:3000"]

  daemon:
    <<: *dagster
    command: [dagster-daemon, run, -w, /opt/dagster/workspace.yaml]

volumes:
  data:
  history:
