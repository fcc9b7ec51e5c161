# A cluster and its object store on one machine: see docs/deploying.md. No port is published.
name: screening

x-keys: &keys
  AWS_ACCESS_KEY_ID: screening
  AWS_SECRET_ACCESS_KEY: ${SCREENING_S3_SECRET:?set SCREENING_S3_SECRET to a password of your choice}

x-screening: &screening
  image: ms-screening:0.1.0
  pull_policy: never
  init: true
  user: ${SCREENING_UID:-1000}
  environment:
    <<: *keys
    AWS_ENDPOINT_URL: http://store:8333
    AWS_EC2_METADATA_DISABLED: "true"
    DASK_SCHEDULER_ADDRESS: tcp://scheduler:8786

services:
  scheduler:
    <<: *screening
    environment: {}
    command: dask scheduler --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    restart: unless-stopped

  worker:
    <<: *screening
    command: dask worker --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0
    restart: unless-stopped
    depends_on: [scheduler]
    deploy:
      replicas: ${SCREENING_WORKERS:-2}

  gpu-worker:
    <<: *screening
    profiles: [gpu]
    command: dask worker --resources GPU=1 --nthreads 2 --no-dashboard --dashboard-address 127.0.0.1:0
    restart: unless-stopped
    depends_on: [scheduler]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  # Only its S3 port, which asks for the keys, listens beyond its own container.
  store:
    image: chrislusf/seaweedfs:4.18
    command: >-
      server -dir=/data -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *keys
    restart: unless-stopped
    volumes: [lakes:/data]

  bucket:
    <<: *screening
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('lakes', exist_ok=True)"]
    restart: on-failure
    depends_on: [store]

  client:
    <<: *screening
    profiles: [client]
    entrypoint: [screening]
    working_dir: /files
    volumes: ["${SCREENING_FILES:-./files}:/files"]

networks:
  default:
    internal: true

volumes:
  lakes:
