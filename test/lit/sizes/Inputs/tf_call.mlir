func.func @main(%x: tensor<1x?x3x1xf32>) -> tensor<*xf32> {
  %0 = "tf.PartitionedCall"(%x) <{f = @blocks}> : (tensor<1x?x3x1xf32>) -> tensor<*xf32>
  %1 = "acme.last"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
func.func private @blocks(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Identity"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.SpaceToDepth"(%0) <{block_size = 3 : i64}> : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.DepthToSpace"(%1) <{block_size = 3 : i64}> : (tensor<*xf32>) -> tensor<*xf32>
  %3 = "tf.AddV2"(%2, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %3 : tensor<*xf32>
}
