# Adds TLS to compose.yaml, after: deploy/certificate.sh deploy/tls /tls
x-tls: &tls
  volumes: ["./tls:/tls:ro"]
  environment:
    DASK_CONFIG: /tls/dask.yaml
    DASK_SCHEDULER_ADDRESS: tls://scheduler:8786

services:
  scheduler: *tls
  worker: *tls
  gpu-worker: *tls
  client: *tls
