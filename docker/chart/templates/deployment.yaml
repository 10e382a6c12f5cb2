apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lockstep.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A pod that cannot start exits within seconds, and must not replace one that works.
  minReadySeconds: 15
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "lockstep.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lockstep.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ list .Values.config .Values.secrets | toYaml | sha256sum | quote }}
        {{- toYaml (merge (deepCopy .Values.podAnnotations) (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8083")) | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # The variables of a Service called lockstep-metrics would be read as keys.
      enableServiceLinks: false
      # SIGTERM drains and checkpoints.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "lockstep.selector" . | nindent 20 }}
        {{- end }}
      containers:
        - name: lockstep
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run, --config, /etc/lockstep/config.yml]
          envFrom:
            - secretRef: {name: {{ include "lockstep.secret" . }}}
          env:
            - {name: LOCKSTEP_CLI_ADDRESS, value: 0.0.0.0}
            - {name: LOCKSTEP_CLI_PORT, value: "7000"}
            - {name: LOCKSTEP_METRICS_PORT, value: "8083"}
            - {name: JAVA_OPTS, value: {{ quote .Values.javaOpts }}}
          ports:
            - {name: control, containerPort: 7000}
            - {name: metrics, containerPort: 8083}
          # Not /readyz, which a standby never passes. A halted pipeline is alive: a new pod would only halt again.
          startupProbe:
            httpGet: {path: /healthz, port: control}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: control}
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /healthz, port: control}
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/lockstep, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/lockstep-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "lockstep.name" . }}}
        # Copies and verifications keep their temporary files here, so it is on disk.
        - name: tmp
          emptyDir: {}
        {{- with .Values.tlsSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
