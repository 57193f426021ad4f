# A simulated IPU-POD: gc-info --sim examples/pod.yaml --all-partitions
version: 1
name: lab-pod
machines: 4
partitions:
  - {name: shared, ipus: 8}
  - {name: slurm_7001, ipus: 4, reconfigurable: false}
jobs:
  - {partition: shared, devices: [6, 7], host: lab-pod-2, user: nlp}
  - {partition: slurm_7001, devices: [0, 1, 2, 3], user: vision, slurm_job: "7001", load: 0.8, swing: 0.15}
