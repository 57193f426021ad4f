# The simulated host in dashboard.png.
name: ipu-07
cards: [{board: C600, count: 8}]
jobs:
  - {devices: [0, 1], user: nlp, command: python3, slurm_job: "48213", load: 0.85, swing: 0.13, period: 17s, age: 3h}
  - {devices: [2], user: vision, command: train_vit, slurm_job: "48220", load: 0.68, swing: 0.3, period: 11s, age: 25m}
  - devices: [4]
    user: serving
    command: tritonserver
    pod_uid: 7c9e6679-7425-40de-944b-e07fc1f90ae7
    load: 0.45
    swing: 0.35
    period: 29s
    age: 52h
