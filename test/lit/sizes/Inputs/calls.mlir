func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  %half = call @halve(%sum) : (tensor<?xf32>) -> tensor<?xf32>
  %quarter = call @halve(%half) : (tensor<?xf32>) -> tensor<?xf32>
  return %quarter : tensor<?xf32>
}
func.func private @halve(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %half = affine.apply affine_map<()[s0] -> (s0 floordiv 2)>()[%size]
  %rest = affine.apply affine_map<(d0)[s0] -> (s0 - d0 * 2)>(%half)[%size]
  %even = arith.cmpi eq, %rest, %c0 : index
  cf.assert %even, "must be even"
  %part = tensor.extract_slice %x[0] [%half] [1] : tensor<?xf32> to tensor<?xf32>
  return %part : tensor<?xf32>
}
