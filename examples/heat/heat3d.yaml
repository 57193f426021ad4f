# Heat spreading through a block from one face. The block's surface keeps its temperature.
#
#   gc-run --sim c600x8 heat3d.yaml --fill BLOCK=20 --fill FACE=100 --out RESULT=block.npy --summary
#
# There is a row for each (x, y). Each tile holds a few rows in x and in y, and the compiler copies the rows around them
# before each step. To resize the block, change its shape and the slice that is its inside.

codelets: [heat3d.S]
tensors:
  block: &cells {type: float32, shape: [98, 98, 32]}
  next: *cells
streams:
  BLOCK: {to: block}
  FACE: {to: block, slice: [0, 1]}
  RESULT: {from: block}
compute_sets:
  diffuse:
    - vertex: Heat3D
      per: worker
      fields:
        - {in: block, layout: rows, grid: true, halo: 1}  # this vertex's rows, and one more on each side in x and y
        - {out: next, layout: rows, grid: true, slice: &inside [[1, 97], [1, 97], [1, 31]]}
        - {count: next, dimension: 1}
        - {count: next, dimension: 2}
        - {count: next, dimension: 3}
        - {float32: 0.1}                                  # diffusivity x time step / spacing squared
programs:
  load: [{copy: BLOCK}, {copy: FACE}]
  main:
    repeat: 10
    body:
      - execute: diffuse
      - copy: {from: {tensor: next, slice: *inside}, to: {tensor: block, slice: *inside}}
  store: {copy: RESULT}
run: [load, main, store]
