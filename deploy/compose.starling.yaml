# Puts starling in the place of BOOM's ZTF enrichment workers. docs/operating.md has the steps.
# Name it after BOOM's own Compose files, so that its settings win.

services:
  starling:
    # The scheduler's network, settings, config.yaml and models.
    extends:
      file: docker-compose.yaml
      service: scheduler-ztf
    image: ${STARLING_IMAGE:-starling}
    pull_policy: never
    build: !reset null
    healthcheck: !reset null
    hostname: starling
    working_dir: /app
    entrypoint: [starling]
    command: [worker]
    # Without a GPU, set STARLING_RUNTIME=runc and STARLING_GPU=false.
    runtime: ${STARLING_RUNTIME:-nvidia}
    environment:
      BOOM_GPU__ENABLED: ${STARLING_GPU:-true}
      BOOM_STARLING__METRICS: 0.0.0.0:9464
      STARLING_MODELS: /app/data/models
    restart: always
    # A stop waits for a database call that is under way.
    stop_grace_period: 90s

  scheduler-ztf:
    environment:
      BOOM_WORKERS__ZTF__ENRICHMENT__N_WORKERS: "0"
      # Or else it checks the GPU's free memory and loads its models, even with no workers.
      BOOM_GPU__ENABLED: "false"
