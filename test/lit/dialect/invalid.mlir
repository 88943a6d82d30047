// RUN: convir-opt --verify-shapes --split-input-file --verify-diagnostics %s

func.func @every_fault_at_once(%x: tensor<2x8x8x3xf32>, %w: tensor<4x2x3x3xf16>, %b: tensor<5xf32>) {
  // expected-error @below {{has the unknown attribute 'stride'}}
  // expected-error @below {{has f16 in its filter, but needs f32 with an input of f32}}
  // expected-error @below {{has 3 input channels, but its filter takes 2}}
  // expected-error @below {{has a bias of 5, but needs 4}}
  // expected-error @below {{declares 1x6x7x4 but computes 2x6x6x4}}
  %y = convir.conv2d %x, %w, %b {layout = "NHWC", filter_layout = "OIHW", stride = array<i64: 1, 1>}
     : (tensor<2x8x8x3xf32>, tensor<4x2x3x3xf16>, tensor<5xf32>) -> tensor<1x6x7x4xf32>
  return
}

// -----

!x = tensor<1x4x4x1xf32>
!w = tensor<1x1x1x1xf32>
func.func @attributes(%x: !x, %w: !w) {
  // expected-error @+1 {{needs the attribute 'filter_layout'}}
  %0 = convir.conv2d %x, %w {layout = "NHWC"} : (!x, !w) -> !x
  // expected-error @+1 {{cannot have 'NWC' as its 'layout'}}
  %1 = convir.conv2d %x, %w {layout = "NWC", filter_layout = "OIHW"} : (!x, !w) -> !x
  // expected-error @+1 {{needs named sides}}
  %2 = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", padding = array<i64: 0, 0, 0, 0>} : (!x, !w) -> !x
  // expected-error @+1 {{has no side 'front' to pad}}
  %3 = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", padding = #convir.padding<front = 1>} : (!x, !w) -> !x
  // expected-error @+1 {{has top padding -1, but padding cannot be negative}}
  %4 = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", padding = #convir.padding<top = -1>} : (!x, !w) -> !x
  // expected-error @+1 {{has an 'output_padding', which SAME padding does not take}}
  %5 = convir.conv2d_transpose %x, %w {layout = "NHWC", filter_layout = "OIHW", padding = "SAME", output_padding = array<i64: 1, 0>} : (!x, !w) -> !x
  // expected-error @+1 {{its input of f32 cannot have one}}
  %6 = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", input_zero_point = 1} : (!x, !w) -> !x
  // expected-error @+1 {{has output padding 1 on the height, but needs less than its stride 1}}
  %8 = convir.conv2d_transpose %x, %w {layout = "NHWC", filter_layout = "OIHW", output_padding = array<i64: 1, 0>} : (!x, !w) -> tensor<1x5x4x1xf32>
  // expected-error @+1 {{has different spatial axes in its layouts}}
  %7 = convir.conv %x, %w {layout = "NHWC", filter_layout = "OIW"} : (!x, !w) -> !x
  return
}

// -----

func.func @integers(%x: tensor<1x1x4x4x4xi8>, %w: tensor<6x1x1x1x4xi8>, %v: tensor<4x1x1x1x4xi8>) {
  // expected-error @+1 {{has 6 output channels, which the vector width 4 of NCHW4c does not divide}}
  %0 = convir.conv2d %x, %w {layout = "NCHW4c", filter_layout = "OIHW4i"}
     : (tensor<1x1x4x4x4xi8>, tensor<6x1x1x1x4xi8>) -> tensor<1x2x4x4x4xi32>
  // expected-error @+3 {{has i8 in its result, but needs i32 or i64}}
  // expected-error @+2 {{has 128 in 'input_zero_point', which i8 cannot hold}}
  // expected-error @+1 {{has 2 values in 'filter_zero_point', but needs 1, or one for each of 4}}
  %1 = convir.conv2d %x, %v {layout = "NCHW4c", filter_layout = "OIHW4i", input_zero_point = 128,
       filter_zero_point = array<i64: 1, 2>} : (tensor<1x1x4x4x4xi8>, tensor<4x1x1x1x4xi8>) -> tensor<1x1x4x4x4xi8>
  return
}

// -----

func.func @elementwise(%a: tensor<2x3xf32>, %b: tensor<2xf32>, %c: tensor<3xi8>, %d: tensor<3xi4>) {
  // expected-error @+1 {{cannot broadcast 2x3 with 2}}
  %0 = convir.add %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{has operands of f32 and i8}}
  %1 = convir.mul %a, %c : (tensor<2x3xf32>, tensor<3xi8>) -> tensor<2x3xf32>
  // expected-error @+2 {{declares a result of f16 but computes f32}}
  // expected-error @+1 {{declares 3 but computes 2}}
  %2 = convir.relu %b : (tensor<2xf32>) -> tensor<3xf16>
  // expected-error @+1 {{has min 6 above max 0}}
  %3 = convir.clamp %c {min = 6, max = 0} : (tensor<3xi8>) -> tensor<3xi8>
  // expected-error @+1 {{needs whole bounds for i8}}
  %4 = convir.clamp %c {min = 0.5} : (tensor<3xi8>) -> tensor<3xi8>
  // expected-error @+1 {{has elements of i4}}
  %5 = convir.cast %d : (tensor<3xi4>) -> tensor<3xi8>
  // expected-error @+1 {{has the unknown attribute 'alpha'}}
  %6 = convir.relu %c {alpha = 1} : (tensor<3xi8>) -> tensor<3xi8>
  return
}

// -----

func.func @no_return(%a: tensor<2xf32>) {
  "scf.execute_region"() ({
    // expected-error @+1 {{uses %late before it is defined}}
    %inner = convir.relu %late : (tensor<2xf32>) -> tensor<2xf32>
    "scf.yield"() : () -> ()
  }) : () -> ()
  %f = "func.constant"() <{value = @no_return}> : () -> ((tensor<2xf32>) -> ())
  // expected-error @+1 {{no terminator follows it}}
  %late = convir.relu %a : (tensor<2xf32>) -> tensor<2xf32>
}

// -----

func.func @structure(%a: tensor<2xf32>, %s: f32) -> tensor<3xf32> {
  // expected-error @+1 {{uses %late before it is defined}}
  %early = convir.relu %late : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{uses %a as tensor<4xf32>, but it is tensor<2xf32>}}
  %late = convir.relu %a : (tensor<4xf32>) -> tensor<2xf32>
  // expected-error @+1 {{'convir.relu' is not well formed}}
  %2 = "convir.relu"(%s) : (f32) -> f32
  // expected-error @+1 {{returns tensor<2xf32>, but its function's signature says tensor<3xf32>}}
  return %a : tensor<2xf32>
}

// -----

func.func @misspelt(%a: tensor<2xf32>) {
  // expected-error @+1 {{there is no op 'convir.rleu'}}
  %0 = "convir.rleu"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @unranked(%a: tensor<*xf32>) {
  // expected-error @+1 {{it takes and gives ranked tensors}}
  %0 = convir.relu %a : (tensor<*xf32>) -> tensor<*xf32>
  return
}
