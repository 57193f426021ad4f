# The source of version1-assembly.gcx. Only release 0.1.0 builds it.
codelets: [version1-assembly.S]
tensors:
  out: {type: int32, shape: [14], tile: 0}
streams:
  OUT: {from: out}
compute_sets:
  forms: [{vertex: Forms, fields: [{out: out}]}]
programs:
  main: [{execute: forms}, {copy: OUT}]
