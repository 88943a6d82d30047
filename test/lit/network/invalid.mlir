// RUN: convir-opt --verify-shapes --split-input-file --verify-diagnostics %s

!x = tensor<1x4x4x2xf32>
func.func @pools(%x: !x) {
  // expected-error @+1 {{declares 1x4x4x2 but computes 1x3x3x2}}
  %0 = convir.max_pool %x {layout = "NHWC", kernel = array<i64: 2, 2>} : (!x) -> !x
  // expected-error @+1 {{needs the attribute 'kernel'}}
  %1 = convir.avg_pool %x {layout = "NHWC"} : (!x) -> !x
  // expected-error @+1 {{has the unknown attribute 'count_padding'}}
  %2 = convir.sum_pool %x {layout = "NHWC", kernel = array<i64: 1, 1>, count_padding} : (!x) -> !x
  // expected-error @+1 {{needs "floor", "ceil" or "ceil-inside" in 'rounding'}}
  %3 = convir.min_pool %x {layout = "NHWC", kernel = array<i64: 1, 1>, rounding = "up"} : (!x) -> !x
  // expected-error @+1 {{declares i8 but computes f32}}
  %4 = convir.max_pool %x {layout = "NHWC", kernel = array<i64: 1, 1>} : (!x) -> tensor<1x4x4x2xi8>
  return
}

// -----

!x = tensor<2x3xf32>
!i = tensor<2x3xi8>
func.func @elementwise(%x: !x, %i: !i, %two: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast 2x3 with 2}}
  %0 = convir.sub %x, %two : (!x, tensor<2xf32>) -> !x
  // expected-error @+1 {{has i8 in its input, but needs floats}}
  %1 = convir.tanh %i : (!i) -> !i
  // expected-error @+1 {{has f32 in its operands, but needs integers}}
  %2 = convir.shift_left %x, %x : (!x, !x) -> !x
  // expected-error @+1 {{in 'predicate'}}
  %3 = convir.compare %x, %x {predicate = "less"} : (!x, !x) -> tensor<2x3xui8>
  // expected-error @+1 {{chooses between f32 and i8}}
  %4 = convir.select %i, %x, %i : (!i, !x, !i) -> !x
  // expected-error @+1 {{needs the attribute 'epsilon'}}
  %5 = convir.batch_norm %x, %x, %x, %x, %x : (!x, !x, !x, !x, !x) -> !x
  // expected-error @+1 {{declares a result of f32 but computes i8}}
  %6 = convir.quantize %x, %x, %i : (!x, !x, !i) -> !x
  // expected-error @+1 {{has 200 in 'output_zero_point', which i8 cannot hold}}
  %7 = convir.rescale %i, %i, %i {output_zero_point = 200} : (!i, !i, !i) -> !i
  return
}

// -----

!x = tensor<2x3xf32>
func.func @movement(%x: !x, %i: tensor<2x3xi8>, %tall: tensor<4x3xf32>) {
  // expected-error @+1 {{has 1 value in 'low', but needs 2}}
  %0 = convir.pad %x {low = array<i64: 1>} : (!x) -> !x
  // expected-error @+1 {{crops axis 1 of 2x3 to -1}}
  %1 = convir.pad %x {high = array<i64: 0, -4>} : (!x) -> !x
  // expected-error @+1 {{has 0.5 in 'value', which i8 cannot hold}}
  %2 = convir.pad %i {value = 0.5} : (tensor<2x3xi8>) -> tensor<2x3xi8>
  // expected-error @+1 {{has a step of 0}}
  %3 = convir.slice %x {starts = [0, 0], ends = [2, 3], steps = [1, 0]} : (!x) -> !x
  // expected-error @+1 {{cannot join 2x3, 4x3 along axis 1}}
  %4 = convir.concat %x, %tall {axis = -1} : (!x, tensor<4x3xf32>) -> !x
  // expected-error @+1 {{has 0 operands}}
  %5 = convir.concat {axis = 0} : () -> !x
  // expected-error @+1 {{cannot reshape 2x3 to 4x?}}
  %6 = convir.reshape %x {shape = array<i64: 4, -1>} : (!x) -> !x
  // expected-error @+1 {{leaves more than one size of 'shape' open}}
  %7 = convir.reshape %x {shape = array<i64: -1, -1>} : (!x) -> !x
  // expected-error @+1 {{names an axis twice in 'permutation'}}
  %8 = convir.transpose %x {permutation = array<i64: 1, -1>} : (!x) -> !x
  // expected-error @+1 {{cannot broadcast 2x3 to 4x3}}
  %9 = convir.broadcast %x {shape = array<i64: 4, 3>} : (!x) -> tensor<4x3xf32>
  // expected-error @+1 {{has f32 in its indices, but needs integers}}
  %10 = convir.gather %x, %x {axis = 0} : (!x, !x) -> tensor<2x3x3xf32>
  return
}

// -----

!x = tensor<2x3xf32>
func.func @along_axes(%x: !x, %i: tensor<2x3xi8>) {
  // expected-error @+1 {{cannot have 'numerators' with 'sizes'}}
  %0 = convir.resize %x {mode = "linear", sizes = [2, 3], numerators = [1, 1]} : (!x) -> !x
  // expected-error @+1 {{declares 2x3 but computes 2x4}}
  %1 = convir.resize %x {mode = "nearest", numerators = [1, 3], denominators = [1, 2]} : (!x) -> !x
  // expected-error @+1 {{interpolates integers only with "stepped" coordinates}}
  %2 = convir.resize %i {mode = "linear", sizes = [2, 3]} : (tensor<2x3xi8>) -> tensor<2x3xi32>
  // expected-error @+1 {{in 'kind'}}
  %3 = convir.reduce %x {kind = "median", axes = array<i64>} : (!x) -> !x
  // expected-error @+1 {{has axis 2 in 'axis', but the rank is 2}}
  %4 = convir.softmax %x {axis = 2} : (!x) -> !x
  // expected-error @+1 {{cannot multiply 2x3 by 2x3}}
  %5 = convir.matmul %x, %x : (!x, !x) -> !x
  return
}
