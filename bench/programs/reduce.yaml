# The squared length of a long vector: a partial sum on each worker, and then their total on one tile.
codelets: [reduce.S]
tensors:
  x: {type: float32, shape: [8832, 256], grain: 256}
  partials: {type: float32, shape: [8832]}
  total: {type: float32, shape: [1], tile: 0}
streams:
  IN: {to: x}
  OUT: {from: total}
compute_sets:
  partial:
    - {vertex: Squares, per: worker, fields: [{in: x}, {out: partials, layout: one_ptr}]}
  final:
    - {vertex: Sum, tile: 0, fields: [{in: partials}, {out: total, layout: one_ptr}]}
programs:
  main: [{copy: IN}, {repeat: 100, body: [{execute: partial}, {execute: final}]}, {copy: OUT}]
