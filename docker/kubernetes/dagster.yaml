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

# A pod's files go with it. Its output is in `kubectl logs`.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# One run at a time holds a store. Training that a run hands over does not wait in this queue.
concurrency:
  runs:
    max_concurrent_runs: 1

run_monitoring:
  enabled: true
  # A GPU node may have to start, and then to pull several gigabytes.
  start_timeout_seconds: 3600

run_launcher:
  module: marineguard_pipeline.orchestration.kubernetes
  class: GpuRunLauncher
  config:
    load_incluster_config: true
    job_namespace: marineguard
    service_account_name: marineguard
    job_image: {env: MARINEGUARD_IMAGE}
    dagster_home: {env: DAGSTER_HOME}
    instance_config_map: dagster-instance
    fail_pod_on_run_failure: true
    env_config_maps: [marineguard]
    env_secrets: [marineguard]
    volumes:
      - name: data
        persistentVolumeClaim: {claimName: marineguard-data}
    volume_mounts:
      - {name: data, mountPath: /data}
    resources:
      requests: {cpu: "2", memory: 8Gi}
    run_k8s_config:
      pod_spec_config:
        security_context:
          run_as_non_root: true
          run_as_user: 1000
          fs_group: 1000
          fs_group_change_policy: OnRootMismatch
          seccomp_profile: {type: RuntimeDefault}
      container_config:
        security_context:
          allow_privilege_escalation: false
          capabilities: {drop: [ALL]}
    # For a run that does nothing but train.
    gpu_image: {env: MARINEGUARD_GPU_IMAGE}
    gpu_k8s_config:
      container_config:
        resources:
          limits: {nvidia.com/gpu: "1"}
      pod_spec_config:
        tolerations:
          - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
