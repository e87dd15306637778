telemetry:
  enabled: false

storage:
  postgres:
    postgres_db:
      # SQLAlchemy 2.1 would choose a driver that Dagster does not install.
      scheme: postgresql+psycopg2
      hostname: {env: DAGSTER_PG_HOST}
      port: {env: DAGSTER_PG_PORT}
      db_name: postgres
      username: dagster
      password: {env: DAGSTER_PG_PASSWORD}

# Written by the code location, and read by the web server.
compute_logs:
  module: dagster._core.storage.local_compute_log_manager
  class: LocalComputeLogManager
  config:
    base_dir: {env: MARINEGUARD_LOGS}

# Each asset already uses every core.
concurrency:
  runs:
    max_concurrent_runs: 1
