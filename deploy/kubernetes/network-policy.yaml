# Whoever reaches a scheduler or a worker can run code on it, so only the cluster, its client and the operator may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: screening
spec:
  podSelector:
    matchLabels: {dask.org/cluster-name: screening}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {dask.org/cluster-name: screening}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: screening-client}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
