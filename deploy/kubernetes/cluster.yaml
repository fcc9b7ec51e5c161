# A scheduler and CPU workers, for the Dask operator: see docs/deploying.md.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: screening
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      containers:
        - name: scheduler
          image: ms-screening:0.1.0
          args: [dask, scheduler, --no-dashboard]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
            - {name: http-dashboard, containerPort: 8787, protocol: TCP}
          readinessProbe:
            httpGet: {port: http-dashboard, path: /health}
          resources:
            requests: {cpu: "1", memory: 2Gi}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: screening
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
        - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
  worker:
    replicas: 8
    spec:
      automountServiceAccountToken: false
      containers:
        - name: worker
          image: ms-screening:0.1.0
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1", --no-dashboard]
          envFrom:
            - secretRef: {name: screening-s3}
          resources:
            requests: {cpu: "1", memory: 1500Mi}
            # Room for the 8 GB of an ab initio calculation, so that a greedy molecule is rejected before its pod is killed.
            limits: {memory: 10Gi}
