# The client. It is started again after a failure, and then resumes.
apiVersion: batch/v1
kind: Job
metadata:
  name: screening-run
spec:
  backoffLimit: 6
  template:
    metadata:
      labels: {app.kubernetes.io/name: screening-client}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: client
          image: ms-screening:0.1.0
          args:
            - screening
            - run
            - s3://lakes/compounds.smi.gz
            - --out=s3://lakes/library
            - --scheduler=tcp://screening-scheduler:8786
          envFrom:
            - secretRef: {name: screening-s3}
          resources:
            requests: {cpu: "1", memory: 2Gi}
