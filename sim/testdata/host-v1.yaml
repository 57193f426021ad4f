version: 1
name: lab
ambient_celsius: 27
cards:
  - {board: C2, count: 2}
  - {board: C600, count: 2}
jobs:
  - devices: [0, 1]
    user: vision
    command: python3
    slurm_job: "7001"
    load: 0.8
    swing: 0.15
    period: 45s
    age: 2h
faults:
  - {device: 5, kind: narrow}
