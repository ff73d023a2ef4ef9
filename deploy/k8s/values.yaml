image: topmast:0.1.0 # built from the Dockerfile, and pushed to your registry
imagePullSecrets: []

# Names of secrets that you create; deploy/make-secrets writes their contents.
secrets:
  # TOPMAST_NATS_USER, _NATS_PASSWORD, _MINIO_USER, _MINIO_PASSWORD, _METRICS_TOKEN, _TRITON_TOKEN
  credentials: ""
  tls: "" # tls.crt, tls.key and ca.crt

# Any TOPMAST_* variable, for every service: {TOPMAST_RETENTION_DAYS: 90}
env: {}
drainSeconds: 300 # TOPMAST_DRAIN_SECONDS; a pod's grace period is 30 s more

# A volume that holds your own weights, such as {persistentVolumeClaim: {claimName: weights}}.
# The detector and Triton mount it, as TOPMAST_WEIGHTS.
weights: {}

# What each of `services`, and `triton`, has unless it says otherwise.
defaults:
  replicas: 1 # the fewest, where KEDA scales the service
  maxReplicas: 10
  threads: 2
  resources:
    requests: { cpu: 2, memory: 4Gi }
    limits: { memory: 16Gi }
  scratch: 32Gi # /tmp: for uploads in transit, and a task's input files
  env: {}
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

# One Deployment each. Any name but the first two is a stage service, with a queue.
services:
  gateway:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 4Gi }
  orchestrator:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 4Gi }
  detector: {}
  tracer: {}
  assembler: {}
  fitter: {} # {env: {TOPMAST_PREDICTOR: ...}, volumes: ..., volumeMounts: ...}
  refiner: {}
  scorer: {}

gatewayServiceType: ClusterIP # TLS ends at the gateway, so a LoadBalancer can pass it through

# With this off, the detector runs torch itself.
triton:
  enabled: false
  image: topmast-triton:0.1.0 # the Dockerfile's target `triton`
  gpus: 1
  gpuResource: nvidia.com/gpu
  runtimeClassName: ""
  sharedMemory: 2Gi # tensors pass through it to the Python backend
  tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]

nats:
  url: "" # of an external one, such as tls://nats.example.org:4222; else one is bundled
  streamReplicas: 1 # 3 on an external cluster
  image: nats:2.9-alpine
  storage: 20Gi
  storageClass: ""
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

minio:
  url: "" # of an external one, such as https://s3.example.org; else one is bundled
  bucket: topmast
  image: minio/minio:RELEASE.2025-01-20T14-49-07Z
  storage: 2Ti
  storageClass: ""
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 4Gi }

keda:
  enabled: false # needs KEDA 2.14 or later, whose operator has ca.crt in /custom/ca
  tasksPerWorker: 2
  pollingSeconds: 10
  # For the stage services. Scaling down may pick a busy worker, which then has as long as a task
  # may run; an idle one leaves at once.
  drainSeconds: 43200

# Lists of NetworkPolicy peers. What is not listed, or needed within the release, is refused.
networkPolicy:
  enabled: true
  gatewayClients: [{ namespaceSelector: {} }] # add an ipBlock for clients outside the cluster
  stageClients: []
  natsClients: []
  scrapers:
    - namespaceSelector:
        matchExpressions:
          - { key: kubernetes.io/metadata.name, operator: In, values: [keda, monitoring] }
  # Egress rules: to an external NATS or MinIO, or for a predictor.
  egress: []
