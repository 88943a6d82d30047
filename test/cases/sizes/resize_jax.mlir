module @jit_rs attributes {jax.uses_shape_polymorphism = true, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<?x?x?x3xf32>) -> (tensor<?x3xf32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<-6> : tensor<i32>
    %c_1 = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.get_dimension_size %arg0, dim = 0 : (tensor<?x?x?x3xf32>) -> tensor<i32>
    %1 = stablehlo.get_dimension_size %arg0, dim = 1 : (tensor<?x?x?x3xf32>) -> tensor<i32>
    %2 = stablehlo.get_dimension_size %arg0, dim = 2 : (tensor<?x?x?x3xf32>) -> tensor<i32>
    %3 = stablehlo.compare GE, %0, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%3, %0) {api_version = 2 : i32, error_message = "Input shapes do not match the polymorphic shapes specification. Expected value >= 1 for dimension variable 'b'.", has_side_effect = true} : (tensor<i1>, tensor<i32>) -> ()
    %4 = stablehlo.compare GE, %1, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%4, %0, %1) {api_version = 2 : i32, error_message = "Input shapes do not match the polymorphic shapes specification. Expected value >= 1 for dimension variable 'h'.", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
    %5 = stablehlo.compare GE, %2, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%5, %0, %1, %2) {api_version = 2 : i32, error_message = "Input shapes do not match the polymorphic shapes specification. Expected value >= 1 for dimension variable 'w'.", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>, tensor<i32>) -> ()
    %6 = stablehlo.convert %1 : tensor<i32>
    %7 = stablehlo.add %6, %c_0 : tensor<i32>
    %8 = stablehlo.compare GE, %7, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %9 = stablehlo.convert %1 : tensor<i32>
    %10 = stablehlo.add %9, %c_0 : tensor<i32>
    stablehlo.custom_call @shape_assertion(%8, %10, %0, %1, %2) {api_version = 2 : i32, error_message = "Input shapes do not match the symbolic shape constraint h>=6. Expected 'h - 6' to be greater or equal to 0, but found {0}. ", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> ()
    %11 = stablehlo.convert %2 : tensor<i32>
    %12 = stablehlo.add %11, %c_0 : tensor<i32>
    %13 = stablehlo.compare GE, %12, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %14 = stablehlo.convert %2 : tensor<i32>
    %15 = stablehlo.add %14, %c_0 : tensor<i32>
    stablehlo.custom_call @shape_assertion(%13, %15, %0, %1, %2) {api_version = 2 : i32, error_message = "Input shapes do not match the symbolic shape constraint w>=6. Expected 'w - 6' to be greater or equal to 0, but found {0}. ", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> ()
    %16 = call @_wrapped_jax_export_main(%0, %1, %2, %arg0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x?x?x3xf32>) -> tensor<?x3xf32>
    return %16 : tensor<?x3xf32>
  }
  func.func @reduce_window_float32_reducer(%arg0: tensor<f32> loc("reduce_window_max:"(#loc6)), %arg1: tensor<f32> loc("reduce_window_max:"(#loc6))) -> tensor<f32> {
    %0 = stablehlo.maximum %arg0, %arg1 : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @_wrapped_jax_export_main(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<?x?x?x3xf32>) -> (tensor<?x3xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %c = stablehlo.constant dense<3> : tensor<1xi32>
    %c_0 = stablehlo.constant dense<3> : tensor<i32>
    %c_1 = stablehlo.constant dense<2> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<1> : tensor<1xi32>
    %c_3 = stablehlo.constant dense<1> : tensor<i32>
    %c_4 = stablehlo.constant dense<-2> : tensor<i32>
    %c_5 = stablehlo.constant dense<2> : tensor<i32>
    %c_6 = stablehlo.constant dense<-1> : tensor<i32>
    %c_7 = stablehlo.constant dense<0> : tensor<1xi32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %cst_10 = stablehlo.constant dense<1.000000e+00> : tensor<3x3x3x3xf32>
    %0 = stablehlo.convolution(%arg3, %cst_10) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<?x?x?x3xf32>, tensor<3x3x3x3xf32>) -> tensor<?x?x?x3xf32>
    %1 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<f32>
    %2 = stablehlo.concatenate %c_7, %c_7, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %3 = stablehlo.reshape %2 : (tensor<2xi32>) -> tensor<1x2xi32>
    %4 = stablehlo.convert %arg1 : tensor<i32>
    %5 = stablehlo.multiply %4, %c_6 : tensor<i32>
    %6 = stablehlo.add %5, %c_5 : tensor<i32>
    %7:2 = call @divmod(%arg0, %arg1, %arg2, %6, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %8 = stablehlo.multiply %7#0, %c_4 : tensor<i32>
    %9 = stablehlo.convert %arg1 : tensor<i32>
    %10 = stablehlo.multiply %9, %c_6 : tensor<i32>
    %11 = stablehlo.add %8, %10 : tensor<i32>
    %12 = stablehlo.add %11, %c_5 : tensor<i32>
    %13:2 = call @divmod(%arg0, %arg1, %arg2, %12, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %14 = stablehlo.convert %arg1 : tensor<i32>
    %15 = stablehlo.multiply %14, %c_6 : tensor<i32>
    %16 = stablehlo.add %15, %c_5 : tensor<i32>
    %17:2 = call @divmod(%arg0, %arg1, %arg2, %16, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %18 = stablehlo.multiply %17#0, %c_4 : tensor<i32>
    %19 = stablehlo.convert %arg1 : tensor<i32>
    %20 = stablehlo.multiply %19, %c_6 : tensor<i32>
    %21 = stablehlo.add %18, %20 : tensor<i32>
    %22 = stablehlo.add %21, %c_5 : tensor<i32>
    %23:2 = call @divmod(%arg0, %arg1, %arg2, %22, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %24 = stablehlo.multiply %23#0, %c_6 : tensor<i32>
    %25 = stablehlo.convert %arg1 : tensor<i32>
    %26 = stablehlo.multiply %25, %c_6 : tensor<i32>
    %27 = stablehlo.add %26, %c_5 : tensor<i32>
    %28:2 = call @divmod(%arg0, %arg1, %arg2, %27, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %29 = stablehlo.multiply %28#0, %c_4 : tensor<i32>
    %30 = stablehlo.convert %arg1 : tensor<i32>
    %31 = stablehlo.multiply %30, %c_6 : tensor<i32>
    %32 = stablehlo.add %24, %29 : tensor<i32>
    %33 = stablehlo.add %32, %31 : tensor<i32>
    %34 = stablehlo.add %33, %c_5 : tensor<i32>
    %35 = stablehlo.reshape %13#0 : (tensor<i32>) -> tensor<1xi32>
    %36 = stablehlo.reshape %34 : (tensor<i32>) -> tensor<1xi32>
    %37 = stablehlo.concatenate %35, %36, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %38 = stablehlo.reshape %37 : (tensor<2xi32>) -> tensor<1x2xi32>
    %39 = stablehlo.convert %arg2 : tensor<i32>
    %40 = stablehlo.multiply %39, %c_6 : tensor<i32>
    %41 = stablehlo.add %40, %c_5 : tensor<i32>
    %42:2 = call @divmod(%arg0, %arg1, %arg2, %41, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %43 = stablehlo.multiply %42#0, %c_4 : tensor<i32>
    %44 = stablehlo.convert %arg2 : tensor<i32>
    %45 = stablehlo.multiply %44, %c_6 : tensor<i32>
    %46 = stablehlo.add %43, %45 : tensor<i32>
    %47 = stablehlo.add %46, %c_5 : tensor<i32>
    %48:2 = call @divmod(%arg0, %arg1, %arg2, %47, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %49 = stablehlo.convert %arg2 : tensor<i32>
    %50 = stablehlo.multiply %49, %c_6 : tensor<i32>
    %51 = stablehlo.add %50, %c_5 : tensor<i32>
    %52:2 = call @divmod(%arg0, %arg1, %arg2, %51, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %53 = stablehlo.multiply %52#0, %c_4 : tensor<i32>
    %54 = stablehlo.convert %arg2 : tensor<i32>
    %55 = stablehlo.multiply %54, %c_6 : tensor<i32>
    %56 = stablehlo.add %53, %55 : tensor<i32>
    %57 = stablehlo.add %56, %c_5 : tensor<i32>
    %58:2 = call @divmod(%arg0, %arg1, %arg2, %57, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %59 = stablehlo.multiply %58#0, %c_6 : tensor<i32>
    %60 = stablehlo.convert %arg2 : tensor<i32>
    %61 = stablehlo.multiply %60, %c_6 : tensor<i32>
    %62 = stablehlo.add %61, %c_5 : tensor<i32>
    %63:2 = call @divmod(%arg0, %arg1, %arg2, %62, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %64 = stablehlo.multiply %63#0, %c_4 : tensor<i32>
    %65 = stablehlo.convert %arg2 : tensor<i32>
    %66 = stablehlo.multiply %65, %c_6 : tensor<i32>
    %67 = stablehlo.add %59, %64 : tensor<i32>
    %68 = stablehlo.add %67, %66 : tensor<i32>
    %69 = stablehlo.add %68, %c_5 : tensor<i32>
    %70 = stablehlo.reshape %48#0 : (tensor<i32>) -> tensor<1xi32>
    %71 = stablehlo.reshape %69 : (tensor<i32>) -> tensor<1xi32>
    %72 = stablehlo.concatenate %70, %71, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %73 = stablehlo.reshape %72 : (tensor<2xi32>) -> tensor<1x2xi32>
    %74 = stablehlo.concatenate %c_7, %c_7, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %75 = stablehlo.reshape %74 : (tensor<2xi32>) -> tensor<1x2xi32>
    %76 = stablehlo.concatenate %3, %38, %73, %75, dim = 0 : (tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<4x2xi32>
    %77 = stablehlo.concatenate %c_2, %c_1, %c_1, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %78 = stablehlo.concatenate %c_2, %c_1, %c_1, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %79 = stablehlo.concatenate %c_2, %c_2, %c_2, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %80 = stablehlo.concatenate %c_2, %c_2, %c_2, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %81 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%0, %1, %77, %78, %79, %80, %76) {api_version = 2 : i32, called_computations = [@reduce_window_float32_reducer]} : (tensor<?x?x?x3xf32>, tensor<f32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4x2xi32>) -> tensor<?x?x?x3xf32>
    %82 = call @_resize(%arg0, %arg1, %arg2, %81) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    %83 = stablehlo.add %82, %arg3 : tensor<?x?x?x3xf32>
    %84 = stablehlo.convert %arg1 : tensor<i32>
    %85 = stablehlo.add %84, %c_3 : tensor<i32>
    %86:2 = call @divmod(%arg0, %arg1, %arg2, %85, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %87 = stablehlo.reshape %86#0 : (tensor<i32>) -> tensor<1xi32>
    %88 = stablehlo.dynamic_iota %87, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
    %89 = stablehlo.convert %arg1 : tensor<i32>
    %90 = stablehlo.add %89, %c_3 : tensor<i32>
    %91:2 = call @divmod(%arg0, %arg1, %arg2, %90, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %92 = stablehlo.reshape %91#0 : (tensor<i32>) -> tensor<1xi32>
    %93 = stablehlo.dynamic_broadcast_in_dim %c_5, %92, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %94 = stablehlo.multiply %93, %88 : tensor<?xi32>
    %95 = stablehlo.convert %arg1 : tensor<i32>
    %96 = stablehlo.add %95, %c_3 : tensor<i32>
    %97:2 = call @divmod(%arg0, %arg1, %arg2, %96, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %98 = stablehlo.reshape %97#0 : (tensor<i32>) -> tensor<1xi32>
    %99 = stablehlo.dynamic_broadcast_in_dim %c_8, %98, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %100 = stablehlo.add %99, %94 : tensor<?xi32>
    %101 = stablehlo.convert %arg1 : tensor<i32>
    %102 = stablehlo.add %101, %c_3 : tensor<i32>
    %103:2 = call @divmod(%arg0, %arg1, %arg2, %102, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %104 = stablehlo.reshape %103#0 : (tensor<i32>) -> tensor<1xi32>
    %105 = stablehlo.concatenate %104, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %106 = stablehlo.dynamic_broadcast_in_dim %100, %105, dims = [0] : (tensor<?xi32>, tensor<2xi32>) -> tensor<?x1xi32>
    %107 = stablehlo.convert %arg1 : tensor<i32>
    %108 = stablehlo.add %107, %c_3 : tensor<i32>
    %109:2 = call @divmod(%arg0, %arg1, %arg2, %108, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %110 = stablehlo.reshape %109#0 : (tensor<i32>) -> tensor<1xi32>
    %111 = stablehlo.concatenate %110, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %112 = stablehlo.dynamic_broadcast_in_dim %c_3, %111, dims = [] : (tensor<i32>, tensor<2xi32>) -> tensor<?x1xi32>
    %113 = stablehlo.concatenate %106, %112, dim = 1 : (tensor<?x1xi32>, tensor<?x1xi32>) -> tensor<?x2xi32>
    %114 = stablehlo.convert %arg2 : tensor<i32>
    %115 = stablehlo.add %114, %c_6 : tensor<i32>
    %116 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %117 = stablehlo.reshape %115 : (tensor<i32>) -> tensor<1xi32>
    %118 = stablehlo.concatenate %116, %c_2, %117, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %119 = "stablehlo.dynamic_gather"(%83, %113, %118) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2, 3], collapsed_slice_dims = [1], start_index_map = [1, 2], index_vector_dim = 1>, indices_are_sorted = true}> : (tensor<?x?x?x3xf32>, tensor<?x2xi32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    %120 = stablehlo.convert %arg1 : tensor<i32>
    %121 = stablehlo.add %120, %c_3 : tensor<i32>
    %122:2 = call @divmod(%arg0, %arg1, %arg2, %121, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %123 = stablehlo.convert %arg2 : tensor<i32>
    %124 = stablehlo.add %123, %c_6 : tensor<i32>
    %125 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %126 = stablehlo.reshape %122#0 : (tensor<i32>) -> tensor<1xi32>
    %127 = stablehlo.reshape %124 : (tensor<i32>) -> tensor<1xi32>
    %128 = stablehlo.concatenate %125, %126, %c_1, %127, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xi32>
    %129 = stablehlo.dynamic_broadcast_in_dim %119, %128, dims = [0, 1, 3, 4] : (tensor<?x?x?x3xf32>, tensor<5xi32>) -> tensor<?x?x2x?x3xf32>
    %130 = stablehlo.convert %arg1 : tensor<i32>
    %131 = stablehlo.add %130, %c_3 : tensor<i32>
    %132:2 = call @divmod(%arg0, %arg1, %arg2, %131, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %133 = stablehlo.multiply %132#0, %c_5 : tensor<i32>
    %134 = stablehlo.convert %arg2 : tensor<i32>
    %135 = stablehlo.add %134, %c_6 : tensor<i32>
    %136 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %137 = stablehlo.reshape %133 : (tensor<i32>) -> tensor<1xi32>
    %138 = stablehlo.reshape %135 : (tensor<i32>) -> tensor<1xi32>
    %139 = stablehlo.concatenate %136, %137, %138, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %140 = stablehlo.dynamic_reshape %129, %139 : (tensor<?x?x2x?x3xf32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    %141 = call @_pad(%arg0, %arg1, %arg2, %140, %c_8) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<?x?x?x3xf32>, tensor<i32>) -> tensor<?x?x?x3xf32>
    %142 = stablehlo.convert %arg1 : tensor<i32>
    %143 = stablehlo.add %142, %c_3 : tensor<i32>
    %144:2 = call @divmod(%arg0, %arg1, %arg2, %143, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %145 = stablehlo.multiply %144#0, %c_5 : tensor<i32>
    %146:2 = call @divmod(%arg0, %arg1, %arg2, %145, %c_0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %147 = stablehlo.convert %arg2 : tensor<i32>
    %148 = stablehlo.multiply %146#1, %147 : tensor<i32>
    %149 = stablehlo.convert %arg1 : tensor<i32>
    %150 = stablehlo.add %149, %c_3 : tensor<i32>
    %151:2 = call @divmod(%arg0, %arg1, %arg2, %150, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %152 = stablehlo.multiply %151#0, %c_5 : tensor<i32>
    %153:2 = call @divmod(%arg0, %arg1, %arg2, %152, %c_0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %154 = stablehlo.convert %arg1 : tensor<i32>
    %155 = stablehlo.add %154, %c_3 : tensor<i32>
    %156:2 = call @divmod(%arg0, %arg1, %arg2, %155, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %157 = stablehlo.convert %arg2 : tensor<i32>
    %158 = stablehlo.multiply %156#0, %157 : tensor<i32>
    %159 = stablehlo.multiply %158, %c_5 : tensor<i32>
    %160 = stablehlo.convert %arg1 : tensor<i32>
    %161 = stablehlo.add %160, %c_3 : tensor<i32>
    %162:2 = call @divmod(%arg0, %arg1, %arg2, %161, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %163 = stablehlo.multiply %162#0, %c_5 : tensor<i32>
    %164 = stablehlo.add %148, %153#1 : tensor<i32>
    %165 = stablehlo.add %164, %159 : tensor<i32>
    %166 = stablehlo.add %165, %163 : tensor<i32>
    %167 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %168 = stablehlo.reshape %166 : (tensor<i32>) -> tensor<1xi32>
    %169 = stablehlo.concatenate %167, %168, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xi32>
    %170 = stablehlo.dynamic_reshape %141, %169 : (tensor<?x?x?x3xf32>, tensor<3xi32>) -> tensor<?x?x3xf32>
    %171 = stablehlo.convert %arg1 : tensor<i32>
    %172 = stablehlo.add %171, %c_3 : tensor<i32>
    %173:2 = call @divmod(%arg0, %arg1, %arg2, %172, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %174 = stablehlo.multiply %173#0, %c_5 : tensor<i32>
    %175:2 = call @divmod(%arg0, %arg1, %arg2, %174, %c_0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %176 = stablehlo.convert %arg2 : tensor<i32>
    %177 = stablehlo.multiply %175#1, %176 : tensor<i32>
    %178 = stablehlo.convert %arg1 : tensor<i32>
    %179 = stablehlo.add %178, %c_3 : tensor<i32>
    %180:2 = call @divmod(%arg0, %arg1, %arg2, %179, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %181 = stablehlo.multiply %180#0, %c_5 : tensor<i32>
    %182:2 = call @divmod(%arg0, %arg1, %arg2, %181, %c_0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %183 = stablehlo.convert %arg1 : tensor<i32>
    %184 = stablehlo.add %183, %c_3 : tensor<i32>
    %185:2 = call @divmod(%arg0, %arg1, %arg2, %184, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %186 = stablehlo.convert %arg2 : tensor<i32>
    %187 = stablehlo.multiply %185#0, %186 : tensor<i32>
    %188 = stablehlo.multiply %187, %c_5 : tensor<i32>
    %189 = stablehlo.convert %arg1 : tensor<i32>
    %190 = stablehlo.add %189, %c_3 : tensor<i32>
    %191:2 = call @divmod(%arg0, %arg1, %arg2, %190, %c_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %192 = stablehlo.multiply %191#0, %c_5 : tensor<i32>
    %193 = stablehlo.add %177, %182#1 : tensor<i32>
    %194 = stablehlo.add %193, %188 : tensor<i32>
    %195 = stablehlo.add %194, %192 : tensor<i32>
    %196 = stablehlo.convert %195 : (tensor<i32>) -> tensor<f32>
    %197 = stablehlo.reduce(%170 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<?x?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
    %198 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %199 = stablehlo.concatenate %198, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %200 = stablehlo.dynamic_broadcast_in_dim %196, %199, dims = [] : (tensor<f32>, tensor<2xi32>) -> tensor<?x3xf32>
    %201 = stablehlo.divide %197, %200 : tensor<?x3xf32>
    %202 = stablehlo.reduce(%201 init: %cst_9) applies stablehlo.maximum across dimensions = [1] : (tensor<?x3xf32>, tensor<f32>) -> tensor<?xf32>
    %203 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %204 = stablehlo.dynamic_broadcast_in_dim %cst_9, %203, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %205 = stablehlo.maximum %204, %202 : tensor<?xf32>
    %206 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %207 = stablehlo.concatenate %206, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %208 = stablehlo.dynamic_broadcast_in_dim %205, %207, dims = [0] : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x1xf32>
    %209 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %210 = stablehlo.concatenate %209, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %211 = stablehlo.dynamic_broadcast_in_dim %208, %210, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xi32>) -> tensor<?x3xf32>
    %212 = stablehlo.subtract %201, %211 : tensor<?x3xf32>
    %213 = stablehlo.exponential %212 : tensor<?x3xf32>
    %214 = stablehlo.reduce(%213 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<?x3xf32>, tensor<f32>) -> tensor<?xf32>
    %215 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %216 = stablehlo.concatenate %215, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %217 = stablehlo.dynamic_broadcast_in_dim %214, %216, dims = [0] : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x1xf32>
    %218 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %219 = stablehlo.concatenate %218, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %220 = stablehlo.dynamic_broadcast_in_dim %217, %219, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xi32>) -> tensor<?x3xf32>
    %221 = stablehlo.divide %213, %220 : tensor<?x3xf32>
    return %221 : tensor<?x3xf32>
  }
  func.func private @divmod(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<i32>, %arg4: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %0 = call @floor_divide(%arg0, %arg1, %arg2, %arg3, %arg4) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %1 = call @remainder(%arg0, %arg1, %arg2, %arg3, %arg4) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
    return %0, %1 : tensor<i32>, tensor<i32>
  }
  func.func private @floor_divide(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<i32>, %arg4: tensor<i32>) -> tensor<i32> {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.divide %arg3, %arg4 : tensor<i32>
    %1 = stablehlo.sign %arg3 : tensor<i32>
    %2 = stablehlo.sign %arg4 : tensor<i32>
    %3 = stablehlo.compare NE, %1, %2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %4 = stablehlo.remainder %arg3, %arg4 : tensor<i32>
    %5 = stablehlo.compare NE, %4, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %6 = stablehlo.and %3, %5 : tensor<i1>
    %7 = stablehlo.subtract %0, %c : tensor<i32>
    %8 = call @_where(%arg0, %arg1, %arg2, %6, %7, %0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    return %8 : tensor<i32>
  }
  func.func private @_where(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<i1>, %arg4: tensor<i32>, %arg5: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg3, %arg4, %arg5 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @remainder(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<i32>, %arg4: tensor<i32>) -> tensor<i32> {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare EQ, %arg4, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %1 = call @_where(%arg0, %arg1, %arg2, %0, %c, %arg4) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %2 = stablehlo.remainder %arg3, %1 : tensor<i32>
    %3 = stablehlo.compare NE, %2, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %4 = stablehlo.compare LT, %2, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %5 = stablehlo.compare LT, %1, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %7 = stablehlo.and %6, %3 : tensor<i1>
    %8 = stablehlo.add %2, %1 : tensor<i32>
    %9 = stablehlo.select %7, %8, %2 : tensor<i1>, tensor<i32>
    return %9 : tensor<i32>
  }
  func.func private @_resize(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32> {
    %c = stablehlo.constant dense<3> : tensor<1xi32>
    %c_0 = stablehlo.constant dense<1> : tensor<1xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<2> : tensor<i32>
    %c_3 = stablehlo.constant dense<-1> : tensor<i32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %0 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %1 = stablehlo.dynamic_iota %0, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
    %2 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %3 = stablehlo.dynamic_broadcast_in_dim %cst_5, %2, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %4 = stablehlo.multiply %3, %1 : tensor<?xf32>
    %5 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %6 = stablehlo.dynamic_broadcast_in_dim %cst_4, %5, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %7 = stablehlo.add %6, %4 : tensor<?xf32>
    %8 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %9 = stablehlo.dynamic_broadcast_in_dim %cst, %8, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %10 = stablehlo.add %7, %9 : tensor<?xf32>
    %11 = stablehlo.convert %arg1 : tensor<i32>
    %12 = stablehlo.multiply %11, %c_3 : tensor<i32>
    %13 = stablehlo.add %12, %c_2 : tensor<i32>
    %14:2 = call @divmod(%arg0, %arg1, %arg2, %13, %c_2) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %15 = stablehlo.multiply %14#0, %c_3 : tensor<i32>
    %16 = stablehlo.convert %15 : (tensor<i32>) -> tensor<f32>
    %17 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %18 = stablehlo.dynamic_broadcast_in_dim %16, %17, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %19 = stablehlo.multiply %10, %18 : tensor<?xf32>
    %20 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %21 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %22 = stablehlo.dynamic_broadcast_in_dim %20, %21, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %23 = stablehlo.divide %19, %22 : tensor<?xf32>
    %24 = stablehlo.floor %23 : tensor<?xf32>
    %25 = stablehlo.convert %24 : (tensor<?xf32>) -> tensor<?xi32>
    %26 = stablehlo.convert %arg1 : tensor<i32>
    %27 = stablehlo.multiply %26, %c_3 : tensor<i32>
    %28 = stablehlo.add %27, %c_2 : tensor<i32>
    %29:2 = call @divmod(%arg0, %arg1, %arg2, %28, %c_2) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %30 = stablehlo.multiply %29#0, %c_3 : tensor<i32>
    %31 = stablehlo.convert %30 : tensor<i32>
    %32 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %33 = stablehlo.dynamic_broadcast_in_dim %c_1, %32, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %34 = stablehlo.compare LT, %25, %33, SIGNED : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi1>
    %35 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %36 = stablehlo.dynamic_broadcast_in_dim %31, %35, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %37 = stablehlo.add %25, %36 : tensor<?xi32>
    %38 = stablehlo.select %34, %37, %25 : tensor<?xi1>, tensor<?xi32>
    %39 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %40 = stablehlo.concatenate %39, %c_0, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %41 = stablehlo.dynamic_broadcast_in_dim %38, %40, dims = [0] : (tensor<?xi32>, tensor<2xi32>) -> tensor<?x1xi32>
    %42 = stablehlo.convert %arg2 : tensor<i32>
    %43 = stablehlo.multiply %42, %c_3 : tensor<i32>
    %44 = stablehlo.add %43, %c_2 : tensor<i32>
    %45:2 = call @divmod(%arg0, %arg1, %arg2, %44, %c_2) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %46 = stablehlo.multiply %45#0, %c_3 : tensor<i32>
    %47 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %48 = stablehlo.reshape %46 : (tensor<i32>) -> tensor<1xi32>
    %49 = stablehlo.concatenate %47, %c_0, %48, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %50 = "stablehlo.dynamic_gather"(%arg3, %41, %49) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2, 3], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>}> : (tensor<?x?x?x3xf32>, tensor<?x1xi32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    %51 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %52 = stablehlo.dynamic_iota %51, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
    %53 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %54 = stablehlo.dynamic_broadcast_in_dim %cst_5, %53, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %55 = stablehlo.multiply %54, %52 : tensor<?xf32>
    %56 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %57 = stablehlo.dynamic_broadcast_in_dim %cst_4, %56, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %58 = stablehlo.add %57, %55 : tensor<?xf32>
    %59 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %60 = stablehlo.dynamic_broadcast_in_dim %cst, %59, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %61 = stablehlo.add %58, %60 : tensor<?xf32>
    %62 = stablehlo.convert %arg2 : tensor<i32>
    %63 = stablehlo.multiply %62, %c_3 : tensor<i32>
    %64 = stablehlo.add %63, %c_2 : tensor<i32>
    %65:2 = call @divmod(%arg0, %arg1, %arg2, %64, %c_2) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %66 = stablehlo.multiply %65#0, %c_3 : tensor<i32>
    %67 = stablehlo.convert %66 : (tensor<i32>) -> tensor<f32>
    %68 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %69 = stablehlo.dynamic_broadcast_in_dim %67, %68, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %70 = stablehlo.multiply %61, %69 : tensor<?xf32>
    %71 = stablehlo.convert %arg2 : (tensor<i32>) -> tensor<f32>
    %72 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %73 = stablehlo.dynamic_broadcast_in_dim %71, %72, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %74 = stablehlo.divide %70, %73 : tensor<?xf32>
    %75 = stablehlo.floor %74 : tensor<?xf32>
    %76 = stablehlo.convert %75 : (tensor<?xf32>) -> tensor<?xi32>
    %77 = stablehlo.convert %arg2 : tensor<i32>
    %78 = stablehlo.multiply %77, %c_3 : tensor<i32>
    %79 = stablehlo.add %78, %c_2 : tensor<i32>
    %80:2 = call @divmod(%arg0, %arg1, %arg2, %79, %c_2) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %81 = stablehlo.multiply %80#0, %c_3 : tensor<i32>
    %82 = stablehlo.convert %81 : tensor<i32>
    %83 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %84 = stablehlo.dynamic_broadcast_in_dim %c_1, %83, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %85 = stablehlo.compare LT, %76, %84, SIGNED : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi1>
    %86 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %87 = stablehlo.dynamic_broadcast_in_dim %82, %86, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32>
    %88 = stablehlo.add %76, %87 : tensor<?xi32>
    %89 = stablehlo.select %85, %88, %76 : tensor<?xi1>, tensor<?xi32>
    %90 = stablehlo.reshape %arg2 : (tensor<i32>) -> tensor<1xi32>
    %91 = stablehlo.concatenate %90, %c_0, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %92 = stablehlo.dynamic_broadcast_in_dim %89, %91, dims = [0] : (tensor<?xi32>, tensor<2xi32>) -> tensor<?x1xi32>
    %93 = stablehlo.reshape %arg0 : (tensor<i32>) -> tensor<1xi32>
    %94 = stablehlo.reshape %arg1 : (tensor<i32>) -> tensor<1xi32>
    %95 = stablehlo.concatenate %93, %94, %c_0, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %96 = "stablehlo.dynamic_gather"(%50, %92, %95) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1, 3], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>}> : (tensor<?x?x?x3xf32>, tensor<?x1xi32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    return %96 : tensor<?x?x?x3xf32>
  }
  func.func private @_pad(%arg0: tensor<i32> {jax.global_constant = "b"}, %arg1: tensor<i32> {jax.global_constant = "h"}, %arg2: tensor<i32> {jax.global_constant = "w"}, %arg3: tensor<?x?x?x3xf32>, %arg4: tensor<i32>) -> tensor<?x?x?x3xf32> {
    %c = stablehlo.constant dense<3> : tensor<i32>
    %c_0 = stablehlo.constant dense<2> : tensor<i32>
    %c_1 = stablehlo.constant dense<1> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<1xi32>
    %c_3 = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.convert %arg4 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.concatenate %c_2, %c_2, %c_1, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %2 = stablehlo.convert %arg1 : tensor<i32>
    %3 = stablehlo.add %2, %c_3 : tensor<i32>
    %4:2 = call @divmod(%arg0, %arg1, %arg2, %3, %c_0) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %5 = stablehlo.multiply %4#0, %c_0 : tensor<i32>
    %6:2 = call @divmod(%arg0, %arg1, %arg2, %5, %c) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %7 = stablehlo.reshape %6#1 : (tensor<i32>) -> tensor<1xi32>
    %8 = stablehlo.concatenate %c_2, %7, %c_1, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %9 = stablehlo.concatenate %c_2, %c_2, %c_2, %c_2, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %10 = stablehlo.dynamic_pad %arg3, %0, %1, %8, %9 : (tensor<?x?x?x3xf32>, tensor<f32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    return %10 : tensor<?x?x?x3xf32>
  }
}
