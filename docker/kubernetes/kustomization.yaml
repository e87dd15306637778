# Set the two images and the study below, then: kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: marineguard
resources: [access.yaml, storage.yaml, services.yaml]

configMapGenerator:
  - name: marineguard
    literals:
      - MARINEGUARD_IMAGE=marineguard:cpu
      - MARINEGUARD_GPU_IMAGE=marineguard:cuda
      - MARINEGUARD_STUDY=/data/study/study.toml
      - MARINEGUARD_STORE=/data/store
      - MARINEGUARD_CACHE=/data/cache
      - DAGSTER_HOME=/opt/dagster
      - DAGSTER_PG_HOST=postgres
      - DAGSTER_PG_PORT=5432
  - name: dagster-instance
    files: [dagster.yaml]

# dagster.yaml refers to them by name.
generatorOptions:
  disableNameSuffixHash: true

replacements:
  - source: {kind: ConfigMap, name: marineguard, fieldPath: data.MARINEGUARD_IMAGE}
    targets:
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.containers.*.image]
