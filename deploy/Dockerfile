# One image for the client, the scheduler and every worker. From the repository's root:
#     docker build -f deploy/Dockerfile -t ms-screening:0.1.0 .
FROM python:3.11-slim

# Any user id may run it, so that results on a mounted folder can be yours.
ENV HOME=/home/screening USER=screening NUMBA_CACHE_DIR=/home/screening/.numba
RUN useradd --create-home --uid 1000 screening

WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY screening screening
COPY jobs/demo.csv ./
# The run compiles numba's kernels here, rather than on each worker.
RUN pip install --no-cache-dir --constraint constraints.txt '.[s3,quantum]' \
    && screening run demo.csv --out /tmp/demo \
    && rm -rf /tmp/demo /tmp/dask-scratch-space \
    && chmod -R a+rwX "$HOME"

USER 1000
WORKDIR /home/screening
CMD ["screening", "--help"]
