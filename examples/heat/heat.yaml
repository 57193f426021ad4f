# Heat spreading through a plate from its top edge, on two IPUs:
#
#   gc-run --sim c600x8 heat.yaml --fill PLATE=20 --fill EDGE=100 --out RESULT=plate.npy --summary
#
# Each tile holds a band of six rows, one for each worker. The rows above and below a band are on other tiles, and
# in the middle of the plate on the other IPU, so the compiler copies those, and only those, before each step.

ipus: 2
codelets: [heat.S]
tensors:
  plate: {type: float32, shape: [384, 64], grain: 384}
  next: {type: float32, shape: [384, 64], grain: 384}
streams:
  PLATE: {to: plate}
  EDGE: {to: plate, slice: [0, 1]}
  RESULT: {from: plate}
compute_sets:
  diffuse:
    - vertex: Diffuse
      multi: true
      fields:
        - {in: plate, layout: rows, slice: [0, 382]}   # the row above each row
        - {in: plate, layout: rows, slice: [1, 383]}   # the row itself
        - {in: plate, layout: rows, slice: [2, 384]}   # the row below
        - {out: next, layout: rows, slice: [1, 383]}
        - {float32: 0.2}                               # diffusivity x time step / spacing squared
programs:
  load: [{copy: PLATE}, {copy: EDGE}]
  main:
    repeat: 50
    body:
      - execute: diffuse
      - copy: {from: {tensor: next, slice: [1, 383]}, to: {tensor: plate, slice: [1, 383]}}
  store: {copy: RESULT}
run: [load, main, store]
