// RUN: %exits 1 convir-opt --verify-shapes --split-input-file --verify-diagnostics %s 2>&1 >/dev/null \
// RUN:   | filecheck %s

// A ruler is no marker:
// ----------------------------------------

func.func @never_fires(%a: tensor<2xf32>) {
  // CHECK: expectations.mlir:9:6: error: expected error "declares" was not produced
  // expected-error @+1 {{declares}}
  %0 = convir.relu %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @matched(%a: tensor<2xf32>) {
  %0 = convir.relu %a : (tensor<2xf32>) -> tensor<3xf32> // expected-error {{declares 3}}
  %1 = convir.relu %a : (tensor<2xf32>) -> tensor<4xf32>
  // expected-error-re @above {{declares {{[0-9]+}} but computes 2}}
  return
}

// -----

func.func @wrong_severity(%a: tensor<2xf32>) {
  // CHECK-NEXT: expectations.mlir:29:8: error: unexpected error: 'convir.relu' declares 3
  // CHECK: expectations.mlir:28:6: error: expected warning "declares" was not produced
  // expected-warning @+1 {{declares}}
  %0 = convir.relu %a : (tensor<2xf32>) -> tensor<3xf32>
  return
}
