module {
  func.func @main(%arg0: tensor<1x2x40xf32>) -> (tensor<1x2x16xf32>, tensor<1x3xf32>, tensor<1x4xf32>) {
    %cst = stablehlo.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_0 = stablehlo.constant dense_resource<torch_tensor_3_4_torch.float32> : tensor<3x4xf32>
    %cst_1 = stablehlo.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_2 = stablehlo.constant dense_resource<torch_tensor_4_2_4_torch.float32> : tensor<4x2x4xf32>
    %cst_3 = stablehlo.constant dense_resource<torch_tensor_8_torch.float32_4> : tensor<8xf32>
    %cst_4 = stablehlo.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_5 = stablehlo.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_6 = stablehlo.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_7 = stablehlo.constant dense_resource<torch_tensor_8_2_5_torch.float32> : tensor<8x2x5xf32>
    %cst_8 = stablehlo.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_9 = stablehlo.constant dense<1.000000e+00> : tensor<8xf32>
    %cst_10 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %cst_13 = arith.constant dense<1.000000e-05> : tensor<1xf64>
    %cst_14 = arith.constant dense<1> : tensor<1xi64>
    %cst_15 = arith.constant dense<2> : tensor<1xi64>
    %cst_16 = arith.constant dense<8> : tensor<1xi64>
    %cst_17 = arith.constant dense<7.000000e+00> : tensor<1xf64>
    %0 = stablehlo.convolution(%arg0, %cst_7) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[0, 0]], rhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x40xf32>, tensor<8x2x5xf32>) -> tensor<1x8x16xf32>
    %1 = stablehlo.reshape %cst_8 : (tensor<8xf32>) -> tensor<8x1xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [1, 2] : (tensor<8x1xf32>) -> tensor<1x8x16xf32>
    %3 = stablehlo.add %0, %2 : tensor<1x8x16xf32>
    %4 = stablehlo.convert %cst_13 : (tensor<1xf64>) -> tensor<1xf32>
    %5 = stablehlo.reshape %4 : (tensor<1xf32>) -> tensor<f32>
    %6 = stablehlo.broadcast_in_dim %5, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %7 = stablehlo.add %6, %cst_5 : tensor<8xf32>
    %8 = stablehlo.sqrt %7 : tensor<8xf32>
    %9 = stablehlo.divide %cst_9, %8 : tensor<8xf32>
    %10 = stablehlo.convert %cst_14 : (tensor<1xi64>) -> tensor<1xf32>
    %11 = stablehlo.reshape %10 : (tensor<1xf32>) -> tensor<f32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %13 = stablehlo.multiply %9, %12 : tensor<8xf32>
    %14 = stablehlo.reshape %cst_6 : (tensor<8xf32>) -> tensor<8x1xf32>
    %15 = stablehlo.reshape %13 : (tensor<8xf32>) -> tensor<8x1xf32>
    %16 = stablehlo.broadcast_in_dim %14, dims = [1, 2] : (tensor<8x1xf32>) -> tensor<1x8x16xf32>
    %17 = stablehlo.subtract %3, %16 : tensor<1x8x16xf32>
    %18 = stablehlo.broadcast_in_dim %15, dims = [1, 2] : (tensor<8x1xf32>) -> tensor<1x8x16xf32>
    %19 = stablehlo.multiply %17, %18 : tensor<1x8x16xf32>
    %20 = stablehlo.reshape %cst_4 : (tensor<8xf32>) -> tensor<8x1xf32>
    %21 = stablehlo.broadcast_in_dim %20, dims = [1, 2] : (tensor<8x1xf32>) -> tensor<1x8x16xf32>
    %22 = stablehlo.multiply %19, %21 : tensor<1x8x16xf32>
    %23 = stablehlo.reshape %cst_3 : (tensor<8xf32>) -> tensor<8x1xf32>
    %24 = stablehlo.broadcast_in_dim %23, dims = [1, 2] : (tensor<8x1xf32>) -> tensor<1x8x16xf32>
    %25 = stablehlo.add %22, %24 : tensor<1x8x16xf32>
    %26 = stablehlo.slice %25 [0:1, 0:4, 0:16] : (tensor<1x8x16xf32>) -> tensor<1x4x16xf32>
    %27 = stablehlo.slice %25 [0:1, 4:8, 0:16] : (tensor<1x8x16xf32>) -> tensor<1x4x16xf32>
    %28 = stablehlo.logistic %27 : tensor<1x4x16xf32>
    %29 = stablehlo.multiply %26, %28 : tensor<1x4x16xf32>
    %30 = stablehlo.reshape %29 : (tensor<1x4x16xf32>) -> tensor<1x4x1x16xf32>
    %31 = "stablehlo.reduce_window"(%30, %cst_10) <{padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 1, 2>, window_strides = array<i64: 1, 1, 1, 2>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %76 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %76 : tensor<f32>
    }) : (tensor<1x4x1x16xf32>, tensor<f32>) -> tensor<1x4x1x8xf32>
    %32 = stablehlo.reshape %31 : (tensor<1x4x1x8xf32>) -> tensor<1x4x8xf32>
    %33 = stablehlo.sine %32 : tensor<1x4x8xf32>
    %34 = stablehlo.convert %cst_15 : (tensor<1xi64>) -> tensor<1xf32>
    %35 = stablehlo.reshape %34 : (tensor<1xf32>) -> tensor<f32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [] : (tensor<f32>) -> tensor<1x4x8xf32>
    %37 = stablehlo.power %33, %36 : tensor<1x4x8xf32>
    %38 = stablehlo.add %32, %37 : tensor<1x4x8xf32>
    %39 = stablehlo.transpose %cst_2, dims = [2, 1, 0] : (tensor<4x2x4xf32>) -> tensor<4x2x4xf32>
    %40 = stablehlo.reverse %39, dims = [0] : tensor<4x2x4xf32>
    %41 = stablehlo.convolution(%38, %40) dim_numbers = [b, f, 0]x[0, o, i]->[b, f, 0], window = {stride = [1], pad = [[2, 2]], lhs_dilate = [2], rhs_dilate = [1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x8xf32>, tensor<4x2x4xf32>) -> tensor<1x2x16xf32>
    %42 = stablehlo.reshape %cst_1 : (tensor<2xf32>) -> tensor<2x1xf32>
    %43 = stablehlo.broadcast_in_dim %42, dims = [1, 2] : (tensor<2x1xf32>) -> tensor<1x2x16xf32>
    %44 = stablehlo.add %41, %43 : tensor<1x2x16xf32>
    %45 = stablehlo.tanh %44 : tensor<1x2x16xf32>
    %46 = stablehlo.reduce(%32 init: %cst_11) applies stablehlo.add across dimensions = [2] : (tensor<1x4x8xf32>, tensor<f32>) -> tensor<1x4xf32>
    %47 = stablehlo.convert %cst_16 : (tensor<1xi64>) -> tensor<1xf32>
    %48 = stablehlo.reshape %47 : (tensor<1xf32>) -> tensor<f32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [] : (tensor<f32>) -> tensor<1x4xf32>
    %50 = stablehlo.divide %46, %49 : tensor<1x4xf32>
    %51 = stablehlo.transpose %cst_0, dims = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
    %52 = stablehlo.dot_general %50, %51, contracting_dims = [1] x [0] : (tensor<1x4xf32>, tensor<4x3xf32>) -> tensor<1x3xf32>
    %53 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f32>) -> tensor<1x3xf32>
    %54 = stablehlo.multiply %52, %53 : tensor<1x3xf32>
    %55 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %56 = stablehlo.multiply %55, %cst : tensor<3xf32>
    %57 = stablehlo.broadcast_in_dim %56, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
    %58 = stablehlo.add %54, %57 : tensor<1x3xf32>
    %59 = stablehlo.convert %32 : (tensor<1x4x8xf32>) -> tensor<1x4x8xf64>
    %60 = stablehlo.reduce(%59 init: %cst_12) applies stablehlo.add across dimensions = [2] : (tensor<1x4x8xf64>, tensor<f64>) -> tensor<1x4xf64>
    %61 = stablehlo.reshape %60 : (tensor<1x4xf64>) -> tensor<1x4x1xf64>
    %62 = stablehlo.convert %cst_16 : (tensor<1xi64>) -> tensor<1xf64>
    %63 = stablehlo.reshape %62 : (tensor<1xf64>) -> tensor<f64>
    %64 = stablehlo.broadcast_in_dim %63, dims = [] : (tensor<f64>) -> tensor<1x4x1xf64>
    %65 = stablehlo.divide %61, %64 : tensor<1x4x1xf64>
    %66 = stablehlo.broadcast_in_dim %65, dims = [0, 1, 2] : (tensor<1x4x1xf64>) -> tensor<1x4x8xf64>
    %67 = stablehlo.subtract %59, %66 : tensor<1x4x8xf64>
    %68 = stablehlo.multiply %67, %67 : tensor<1x4x8xf64>
    %69 = stablehlo.reduce(%68 init: %cst_12) applies stablehlo.add across dimensions = [2] : (tensor<1x4x8xf64>, tensor<f64>) -> tensor<1x4xf64>
    %70 = stablehlo.convert %cst_17 : tensor<1xf64>
    %71 = stablehlo.reshape %70 : (tensor<1xf64>) -> tensor<f64>
    %72 = stablehlo.broadcast_in_dim %71, dims = [] : (tensor<f64>) -> tensor<1x4xf64>
    %73 = stablehlo.divide %69, %72 : tensor<1x4xf64>
    %74 = stablehlo.convert %73 : (tensor<1x4xf64>) -> tensor<1x4xf32>
    %75 = stablehlo.sqrt %74 : tensor<1x4xf32>
    return %45, %58, %75 : tensor<1x2x16xf32>, tensor<1x3xf32>, tensor<1x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_torch.float32: "0x040000000690FE3E884A94BE7067B63D",
      torch_tensor_3_4_torch.float32: "0x04000000D86D3BBE40B652BE4CCAA3BECA76B1BE40EAA4BD401CB5BD04C5633E00D95ABE8A15CC3E50A1B3BE0044BA3A9E1FE63E",
      torch_tensor_2_torch.float32: "0x04000000A8C2AB3E4785C03D",
      torch_tensor_4_2_4_torch.float32: "0x04000000A3015F3D2D00593E9C34A3BEB6A2A33E8F3C023E1FA67DBEC0F89BBD7A0C9D3E62E28ABE9DA1D3BDAC7BED3D9D969EBE0D78463E58753C3ED389603E14D166BEA24BB43E439A56BE0CB8B43EF7B8ADBE6548A1BEE15C5E3ED459173D0A16A73C617B48BEC8DD17BE0EB6D3BD4A57B0BE7584963C3D0F803DFAEE9CB998D3E93D",
      torch_tensor_8_torch.float32_4: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_2: "0x040000000DA3103F8D7E313FD4D5913FA420963F43ADBB3FAF92A03F4632973F62A27B3F",
      torch_tensor_8_torch.float32_1: "0x040000007C99603DDF6591BD69C7543C84D2363DD235A73D5633223DA52CBF3D2FEBFCBD",
      torch_tensor_8_2_5_torch.float32: "0x04000000658263BD7CE3D13DB315FE3DE1A1783E17FA40BDBE744DBCF1C05D3E843BAFBD3EEF8D3EF89957BE2E290CBDE5238BBC8F7D103ED8625D3E154E4DBD5E2386BEEC72203E60BAC13DC113023E9CC047BE4768503E415A993ED6C8E03C013B97BE0151633E3E1870BE83DF943DC2393C3DEC8E17BEE180E13DFDD090BE4081933DC4484DBEEB0F0CBDE49B263DE9EF893EF17F1ABEF2724F3E008B24BD30CA19BE6EFD8CBEDB8D94BE261F9E3E0E85A1BDF064813CE994AF3DE71B5C3E502F8A3E884F833E25E96FBE1B864FBD669D3FBE780339BE9B9F993DA6F9973EA4B481BEC3F9433E72E327BEFA487CBDB284803EC67992BD24E2EB3CD95B62BEBFD2893E707027BD3BD66CBE51A2BD3D5B3D66BEC67980BE3BD09D3C435E803E2C45B7BDF968183EAB218B3E7BC6563EA6DC29BEB9FC0DBDFFCCCBBDC63182BE74010939",
      torch_tensor_8_torch.float32: "0x04000000C5A6733E1969883EF1B2F13CBB17933DFF2F0CBE546E743E3CBE06BEC8F060BE"
    }
  }
#-}
