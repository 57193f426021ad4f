# Heat spreading through a plate from its top edge, on two IPUs. The plate's border keeps its temperature.
#
#   gc-run --sim c600x8 heat.yaml --fill PLATE=20 --fill EDGE=100 --out RESULT=plate.npy --summary
#
# Each tile holds a band of six rows. The rows above and below a band are on other tiles, and in the middle of the
# plate on the other IPU, so the compiler copies them before each step.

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
    - vertex: Heat
      per: worker
      fields:
        - {in: plate, layout: rows, halo: 1}                             # this vertex's rows, and one more on each side
        - {out: next, layout: rows, slice: &inside [[1, 383], [1, 63]]}  # all but the border
        - {count: next}                                                  # rows
        - {int32: 62}                                                    # columns
        - {float32: 0.2}                                                 # diffusivity x time step / spacing squared
programs:
  load: [{copy: PLATE}, {copy: EDGE}]
  main:
    repeat: 50
    body:
      - execute: diffuse
      - copy: {from: {tensor: next, slice: *inside}, to: {tensor: plate, slice: *inside}}
  store: {copy: RESULT}
run: [load, main, store]
