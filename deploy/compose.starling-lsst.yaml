# Puts starling in the place of BOOM's LSST enrichment workers. It needs no GPU and no models.
# Name it after BOOM's own Compose files, so that its settings win.

services:
  starling-lsst:
    # The scheduler's network, settings and config.yaml.
    extends:
      file: docker-compose.yaml
      service: scheduler-lsst
    image: ${STARLING_IMAGE:-starling}
    pull_policy: never
    build: !reset null
    healthcheck: !reset null
    hostname: starling-lsst
    working_dir: /app
    entrypoint: [starling]
    command: [worker, --survey, lsst]
    volumes:
      - ./data/ls_footprint_moc.fits:/app/data/ls_footprint_moc.fits:ro
    environment:
      BOOM_STARLING__METRICS: 0.0.0.0:9464
    restart: always
    # A stop waits for a database call that is under way.
    stop_grace_period: 90s

  scheduler-lsst:
    environment:
      BOOM_WORKERS__LSST__ENRICHMENT__N_WORKERS: "0"
