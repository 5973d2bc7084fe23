image: ""        # required: built from the Dockerfile and pushed to your registry
imagePullSecrets: []
storageUrl: ""   # required: s3://bucket/prefix

# The name of your Secret. Its keys become environment variables: FRACAS_API_KEYS, FRACAS_DATABASE_URL and, if you use
# them, FRACAS_WEBHOOK_SECRET, FRACAS_REVIEWER_KEYS and AWS keys.
secret: fracas

env: {}          # any other setting, such as FRACAS_S3_BUCKETS or AWS_ENDPOINT_URL
policies: ""     # TOML that replaces the shipped policies
shutdownSeconds: 20
serviceAccountAnnotations: {}   # to take AWS credentials from a role

# Each pod reserves its `scratch` (in Gi or G) on its node. A video that would overfill it is refused as disk-full.
api:
  replicas: 1
  scratch: 50Gi    # uploads pass through it on their way to the bucket; this holds one of the largest
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 1Gi}

worker:
  replicas: 2
  scratch: 50Gi    # for one download over HTTP; objects in S3 and ladders need none
  resources:       # the CPU limit sets the number of threads
    requests: {cpu: "2", memory: 2Gi}
    limits: {cpu: "2", memory: 9Gi}   # two analyses of FRACAS_MAX_ANALYSIS_MEMORY (4 GB), and 1 GB for the worker
