# Uses every key that version 2 of the executable format added.
ipus: 2
codelets: [vertices.S]
tensors:
  matrix:
    type: int32
    shape: [6, 3]
    mapping: [{slice: [[0, 6], [0, 1]], tile: 7}, {slice: [[0, 6], [1, 3]], tile: 2000}]
  sums: {type: int32, shape: [4], tiles: [1471, 1473]}
streams:
  IN: {to: matrix}
  COLUMN: {from: matrix, slice: [[0, 6], [2, 3]]}
compute_sets:
  sum:
    - {vertex: Sum, per: worker, fields: [{in: matrix, slice: [[0, 6], [0, 2]], halo: 1}, {inout: sums}]}
    - vertex: Nothing
      tile: 4
      fields:
        - {in: matrix, layout: short_span}
        - {in: matrix, layout: rows, outer: one_ptr, inner: short_span}
        - {in: matrix, layout: vector_list, align: 8}
programs:
  main:
    - copy: IN
    - execute: sum
    - copy: {from: sums, to: {tensor: matrix, slice: [[1, 5], [2, 3]]}}
    - copy: COLUMN
