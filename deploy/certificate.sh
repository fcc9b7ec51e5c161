#!/bin/sh
# Make a key and certificate for one cluster, and a dask.yaml that makes every connection use them.
# Usage: certificate.sh NEW_FOLDER [THE_FOLDER_AS_THE_CLUSTER_SEES_IT]
set -eu
umask 077
mkdir "$1"
cd "$1"
seen=${2:-$PWD}
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=screening \
  -keyout key.pem -out certificate.pem
cat >dask.yaml <<YAML
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: "$seen/certificate.pem"
      scheduler: &member {cert: "$seen/certificate.pem", key: "$seen/key.pem"}
      worker: *member
      client: *member
YAML
