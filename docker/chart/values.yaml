# One release is one pipeline.

# The daemon's configuration, as in docs/configuration.md. The chart sets cli.address, cli.port and metrics.port.
# Quote a value that YAML would take for a number or a flag, such as 007 or off.
config: {}
#  database.hostname: mysql.internal
#  database.user: lockstep
#  clickhouse.server.url: clickhouse.internal
#  clickhouse.server.user: lockstep

# A Secret of yours, whose entries become environment variables. It must have LOCKSTEP_CLI_TOKEN. Each LOCKSTEP_* entry
# sets a key, as LOCKSTEP_DATABASE_PASSWORD does. The others fill in ${NAME} in the configuration.
existingSecret: ""

# The same entries, for a Secret that the chart makes. Give either these or existingSecret.
secrets: {}

# A Secret with certificates and key stores, which appear in /etc/lockstep-tls.
tlsSecret: ""

# One pod leads, and the others stand by.
replicas: 2

image:
  # Build docker/Dockerfile, and push it to a registry of yours. No image is published.
  repository: localhost/lockstep
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The heap is 300 MiB. With -Xmx here, raise the memory below by as much.
javaOpts: ""

# The limit leaves room for a command that is run in the pod.
resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 1Gi

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
# By default, the pods prefer different nodes.
affinity: {}
