# gc-exporter on every node that has the label below, for Kubernetes 1.30 or later. Its namespace must admit
# privileged Kubernetes pods, because of hostPID and the host's folders. See docs/kubernetes.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gc-exporter
  labels:
    app.kubernetes.io/name: gc-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gc-exporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gc-exporter
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9855"
    spec:
      # Set by hand. A label that follows the PCI bus would take the exporter off a node just when its cards vanish.
      nodeSelector:
        gctools/ipu-host: "true"
      tolerations:
        - operator: Exists
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: gc-exporter
          image: gctools # built from deploy/Dockerfile; set the registry and a version here, or in kustomization.yaml
          imagePullPolicy: IfNotPresent
          args: [--root=/host, "--web.listen-address=:9855"]
          ports:
            - {name: metrics, containerPort: 9855}
          # /healthz fails when sampling is stuck, but not when a card hangs.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            # Kubernetes gives capabilities to root alone.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              # The history may belong to gc-exporter.service. Its group has another number on each node, so a
              # manifest cannot join it.
              add:
                - SYS_PTRACE # to see other users' /proc/PID/fd
                - DAC_OVERRIDE # for that too, and to write the history and the cards' record
                - FOWNER # to set who may read the history
            # The runtimes' own profiles keep a container from looking at the host's processes.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            seccompProfile: {type: RuntimeDefault}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: dev, mountPath: /host/dev, readOnly: true} # for the nodes' numbers; none is opened
            - {name: etc, mountPath: /host/etc, readOnly: true} # user names, the host's name and the settings
            - {name: state, mountPath: /host/var/lib/gctools} # the cards' record, the reset log, the history, the socket
            - {name: locks, mountPath: /host/run/lock, readOnly: true} # which IPUs are being reset
            - {name: pod-logs, mountPath: /host/var/log/pods, readOnly: true} # for the folders' names; no log is read
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: dev, hostPath: {path: /dev}}
        - {name: etc, hostPath: {path: /etc}}
        - {name: state, hostPath: {path: /var/lib/gctools, type: DirectoryOrCreate}}
        - {name: locks, hostPath: {path: /run/lock, type: DirectoryOrCreate}}
        - {name: pod-logs, hostPath: {path: /var/log/pods, type: DirectoryOrCreate}}
---
# The metrics name users and their jobs, so only Kubernetes pods of this namespace may read them.
# If Prometheus runs in another, add a namespaceSelector for it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gc-exporter
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gc-exporter
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
      ports:
        - {port: 9855}
