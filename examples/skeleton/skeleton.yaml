# Copies 200,000 numbers to an IPU, adds 1 to each ten times, and copies them back:
#
#   gc-run --sim c600x8 skeleton.yaml --fill TO_IPU=0 --out FROM_IPU=result.npy --summary

codelets: [increment.S]              # `popc -S` output or hand-written, relative to this file
tensors:
  data: {type: float32, shape: [200000]}       # spread evenly over the tiles unless it says otherwise
streams:
  TO_IPU: {to: data}
  FROM_IPU: {from: data}
compute_sets:
  loopBody:
    - vertex: IncrementData          # entry point __runCodelet_IncrementData; one per tile, on its slice
      fields: [{inout: data}]        # the vertex state, in order; a vector is pointer and count by default
programs:
  copy_to_ipu: {copy: TO_IPU}
  main: {repeat: 10, body: {execute: loopBody}}
  copy_to_host: {copy: FROM_IPU}
run: [copy_to_ipu, main, copy_to_host]         # what gc-run runs unless --program names others
