codelets: [branchy.S]
tensors:
  x: {type: uint32, shape: [1000000]}
streams:
  IN: {to: x}
  OUT: {from: x}
compute_sets:
  step:
    - {vertex: Step, fields: [{inout: x}]}
programs:
  main: [{copy: IN}, {repeat: 50, body: {execute: step}}, {copy: OUT}]
