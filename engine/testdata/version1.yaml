# Uses every key that version 1 of the executable format has.
ipus: 2
stack: 256
codelets: [vertices.S]
tensors:
  matrix: {type: int32, shape: [4, 3], mapping: [{slice: [0, 1], tile: 7}, {slice: [1, 4], tile: 2000}]}
  sums: {type: int32, shape: [4], tiles: [1470, 1474], grain: 1}
  state: {type: int32, shape: [3], tile: 3}
streams:
  IN: {to: matrix}
  SUMS: {from: sums}
  STATE: {from: state, slice: [0, 2]}
compute_sets:
  sum:
    - {vertex: Sum, fields: [{in: matrix, slice: [0, 4]}, {inout: sums}]}
    - {vertex: ShowState, tile: 4, fields: [{out: state}, {int32: -5}, {count: matrix}, {in: matrix, layout: rows}]}
    - {vertex: Nothing, tile: 4, multi: true, fields: [{in: sums, whole: true, layout: one_ptr}]}
programs:
  load: {copy: IN}
  main:
    - {repeat: 2, body: {execute: sum}}
    - copy: {from: {tensor: sums, slice: [0, 3]}, to: {tensor: sums, slice: [1, 4]}}
    - sequence: [{copy: SUMS}, {copy: STATE}]
run: [load, main]
