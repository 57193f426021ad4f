# gc-device-plugin on every node that has the label below, for Kubernetes 1.30 or later. It needs no network and no
# access to the API server. See docs/kubernetes.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gc-device-plugin
  labels:
    app.kubernetes.io/name: gc-device-plugin
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gc-device-plugin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gc-device-plugin
    spec:
      nodeSelector:
        gctools/ipu-host: "true"
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical # if it were evicted, the node would have no IPUs
      hostPID: true # to see which IPUs are held outside Kubernetes
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: gc-device-plugin
          image: gctools # kustomization.yaml sets the registry and the version
          imagePullPolicy: IfNotPresent
          command: [/usr/bin/gc-device-plugin]
          # --monitor gives new containers GCDA_MONITOR=1, for power and temperature. What that costs them is not known.
          args: [--root=/host, --monitor]
          # There is no limit on the processor, because a throttled read of an IPU could look like a hang.
          resources:
            requests: {cpu: 5m, memory: 24Mi}
            limits: {memory: 256Mi}
          securityContext:
            # For the kubelet's folder, and for other users' /proc/PID/fd.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add:
                - SYS_PTRACE
                - DAC_OVERRIDE # also to write in the state folder, which may belong to gc-exporter.service
            # The runtimes' own profiles keep a container from looking at the host's processes.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            seccompProfile: {type: RuntimeDefault}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: device-plugins, mountPath: /host/var/lib/kubelet/device-plugins}
            - {name: pod-resources, mountPath: /host/var/lib/kubelet/pod-resources, readOnly: true} # who has which IPU
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: dev, mountPath: /host/dev, readOnly: true} # for the nodes' names and numbers; none is opened
            - {name: etc, mountPath: /host/etc, readOnly: true} # user names, the host's name and the settings
            - {name: state, mountPath: /host/var/lib/gctools} # the cards' record, allocations, the exporter's socket
            - {name: locks, mountPath: /host/run/lock, readOnly: true} # which IPUs are being reset
      volumes:
        - {name: device-plugins, hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}}
        - {name: pod-resources, hostPath: {path: /var/lib/kubelet/pod-resources, type: DirectoryOrCreate}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: dev, hostPath: {path: /dev}}
        - {name: etc, hostPath: {path: /etc}}
        - {name: state, hostPath: {path: /var/lib/gctools, type: DirectoryOrCreate}}
        - {name: locks, hostPath: {path: /run/lock, type: DirectoryOrCreate}}
---
# The plugin talks only through Unix sockets.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gc-device-plugin
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gc-device-plugin
  policyTypes: [Ingress, Egress]
