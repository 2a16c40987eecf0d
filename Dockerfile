# docker build -t starling .
# docker run --rm --gpus all -u "$(id -u)" -v "$PWD:/data" starling enrich night.tar.gz --models models
FROM mambaorg/micromamba:2-debian12-slim AS build
USER root
RUN apt-get update && apt-get install -y --no-install-recommends make && rm -rf /var/lib/apt/lists
WORKDIR /starling
COPY Makefile ./
COPY environment environment
COPY scripts/make-env scripts/
RUN make env
COPY . .
RUN make install PREFIX=/opt/starling

# The CUDA runtime is inside the program, and NVIDIA's container toolkit brings the driver.
FROM debian:12-slim
COPY --from=build /opt/starling /opt/starling
ENV PATH=/opt/starling/bin:$PATH NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
WORKDIR /data
ENTRYPOINT ["starling"]
