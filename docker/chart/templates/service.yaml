apiVersion: v1
kind: Service
metadata:
  {{- include "lockstep.metadata" . | nindent 2 }}
spec:
  # Headless: one address for both pods would send half of the commands to the standby.
  clusterIP: None
  selector:
    {{- include "lockstep.selector" . | nindent 4 }}
  ports:
    - {name: control, port: 7000, targetPort: control}
    - {name: metrics, port: 8083, targetPort: metrics}
