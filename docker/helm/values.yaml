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

api:
  replicas: 1
  scratch: 110Gi   # uploads pass through it on their way to the bucket
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 1Gi}

worker:
  replicas: 2
  scratch: 60Gi    # for one download over HTTP; objects in S3 and ladders need none
  resources:       # the CPU limit sets the number of threads
    requests: {cpu: "2", memory: 2Gi}
    limits: {cpu: "2", memory: 5Gi}
