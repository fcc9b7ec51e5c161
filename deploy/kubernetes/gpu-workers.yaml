apiVersion: kubernetes.dask.org/v1
kind: DaskWorkerGroup
metadata:
  name: screening-gpu
spec:
  cluster: screening
  worker:
    replicas: 1
    spec:
      automountServiceAccountToken: false
      containers:
        - name: worker
          image: ms-screening:0.1.0
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --resources, GPU=1, --nthreads, "2", --no-dashboard]
          envFrom:
            - secretRef: {name: screening-s3}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 12Gi, nvidia.com/gpu: "1"}
