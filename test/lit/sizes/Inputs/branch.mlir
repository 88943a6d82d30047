// Up to 6 values pass as they are. More must fill rows of 3.
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %is_long = arith.cmpi ugt, %size, %c6 : index
  %y = scf.if %is_long -> (tensor<?xf32>) {
    %rows = arith.divui %size, %c3 : index
    %shape = tensor.from_elements %rows, %c3 : tensor<2xindex>
    %table = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x3xf32>
    %flat = tensor.collapse_shape %table [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
    scf.yield %flat : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
