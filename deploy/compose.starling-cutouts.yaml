# For a deployment that uses one of BOOM's docker-compose.cutouts-*.yaml: gives starling the same
# cutout store as the scheduler. Name it after compose.starling.yaml.

services:
  starling:
    extends:
      file: ${STARLING_CUTOUTS_FILE:?set it to the docker-compose.cutouts file that BOOM runs with}
      service: scheduler-ztf
