# A scheduler, its workers, and a study that reads and writes in this folder:
#   export GPUNET_USER="$(id -u):$(id -g)"
#   docker compose build && docker compose run --rm study && docker compose down
#
# Whoever reaches a Dask scheduler can run code on it, so no port is published.

x-gpunet: &gpunet
  image: gpunet:cpu
  pull_policy: never
  user: ${GPUNET_USER:-10001:10001}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  scheduler:
    <<: *gpunet
    build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
    command: >-
      dask scheduler --host scheduler --port 8786
      --no-dashboard --dashboard-address 127.0.0.1:0

  # For a GPU, use the image gpunet:cuda with --nthreads 1, and add "gpus: all".
  worker:
    <<: *gpunet
    command: >-
      dask worker tcp://scheduler:8786 --nthreads 2
      --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on: [scheduler]
    deploy:
      replicas: 2
      resources:
        limits: { cpus: "2" }

  study:
    <<: *gpunet
    command: study run study.toml --out results --scheduler tcp://scheduler:8786
    volumes: [".:/work"]
    depends_on: [worker]

networks:
  default:
    internal: true
