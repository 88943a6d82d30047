// One dash will do, and --verify-diagnostics needs no pass.
// RUN: convir-opt -split-input-file -verify-diagnostics %s

func.func @wrong(%a: tensor<2xf32>) {
  // expected-error @+1 {{declares 3}}
  %0 = convir.relu %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @undefined(%a: tensor<2xf32>) {
  // expected-error @+1 {{%b is used but not defined}}
  %0 = convir.add %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = convir.relu %b : (tensor<2xf32>) -> tensor<2xf32>
  return
}
