module {
  func.func @main(%arg0: tensor<1x2x40xf32>) -> (tensor<1x2x16xf32>, tensor<1x3xf32>, tensor<1x4xf32>) {
    %0 = "tosa.const"() <{values = dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>}> : () -> tensor<2xf32>
    %1 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>}> : () -> tensor<8xf32>
    %2 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>}> : () -> tensor<8xf32>
    %3 = tosa.const_shape  {values = dense<[1, 2, 1, 40]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %4 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %5 = tosa.const_shape  {values = dense<[1, 1, 39, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %6 = tosa.const_shape  {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
    %7 = tosa.const_shape  {values = dense<[1, 8, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %9 = tosa.const_shape  {values = dense<[1, 8, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %10 = tosa.const_shape  {values = dense<[1, 4, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %11 = tosa.const_shape  {values = dense<0> : tensor<3xindex>} : () -> !tosa.shape<3>
    %12 = tosa.const_shape  {values = dense<[0, 4, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %13 = tosa.const_shape  {values = dense<[1, 4, 1, 16]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %14 = tosa.const_shape  {values = dense<[1, 4, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %15 = tosa.const_shape  {values = dense<[1, 4, 1, 8]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %16 = tosa.const_shape  {values = dense<[1, 1, 16, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %17 = tosa.const_shape  {values = dense<[0, 0, 1, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %18 = tosa.const_shape  {values = dense<[1, 2, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %19 = tosa.const_shape  {values = dense<[1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %20 = tosa.const_shape  {values = dense<[1, 1, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %21 = tosa.const_shape  {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %22 = "tosa.const"() <{values = dense<[[[[-0.0555442758, -0.0125400405], [0.102484673, 0.216556326], [0.124064825, -0.0855627357], [0.242805019, 0.277215898], [-0.0471135043, -0.210548282]]], [[[-0.0342189595, -0.26198858], [-0.0169848893, 0.156688392], [0.141103968, 0.0945937633], [0.216197371, 0.12702848], [-0.050123293, -0.195070684]]], [[[0.203522786, -0.234467477], [0.299516708, 0.0726919398], [0.027439516, 0.0459535196], [-0.295372039, -0.148006141], [0.221988693, 0.110109098]]], [[[-0.282844454, 0.269408494], [0.0720238686, -0.150878683], [-0.200472891, 0.202586919], [-0.0341948681, -0.0401716232], [0.0406760126, -0.150185347]]], [[[-0.275371015, 0.0857332423], [-0.290144771, 0.214950189], [0.308831394, 0.269892216], [-0.0788670629, 0.25646615], [0.0157952011, -0.234287813]]], [[[-0.0506650023, -0.253331304], [-0.187123865, 0.191382453], [-0.180677295, -0.163953573], [0.0750114545, -0.0615930334], [0.296826541, 0.251012385]]], [[[-0.0715213269, -0.231285974], [0.0287943557, 0.0925947502], [-0.221053496, -0.224843428], [2.691860e-01, -0.250929058], [-0.0408787131, 0.0192643311]]], [[[0.25071916, -0.165880769], [-8.948740e-02, -0.0346648432], [0.148837939, -0.0995120927], [0.271741241, -2.542860e-01], [0.209741518, 1.30658795E-4]]]]> : tensor<8x1x5x2xf32>}> : () -> tensor<8x1x5x2xf32>
    %23 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1xf32>}> : () -> tensor<1xf32>
    %24 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1xf32>}> : () -> tensor<1xf32>
    %25 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_1> : tensor<1x8x1xf32>}> : () -> tensor<1x8x1xf32>
    %26 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_3> : tensor<1x8x1xf32>}> : () -> tensor<1x8x1xf32>
    %27 = "tosa.const"() <{values = dense_resource<torch_tensor_8_torch.float32_4> : tensor<1x8x1xf32>}> : () -> tensor<1x8x1xf32>
    %28 = "tosa.const"() <{values = dense<2.000000e+00> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %29 = "tosa.const"() <{values = dense<[[[[0.0544449203, -0.271258414, 0.352139533, -0.195783153], [0.211914733, -0.103335597, -0.209572837, -0.148306966], [-0.318760753, 0.115958542, 0.352966666, -0.103374586], [0.319600761, -0.309742838, -0.339301795, -0.344415963]]], [[[0.127184138, 0.193817332, -0.315005451, 0.0183737073], [-0.247704014, 0.184041381, 0.21715118, 0.0625290647], [-0.0761580467, 0.219275758, 3.695090e-02, -2.99326901E-4], [0.306735814, -0.225406945, 0.0203962512, 0.114173114]]]]> : tensor<2x1x4x4xf32>}> : () -> tensor<2x1x4x4xf32>
    %30 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %31 = "tosa.const"() <{values = dense<[[[-0.183036208, -0.0805249214, 0.39860183], [-0.205773354, -0.0884327888, -0.350840092], [-0.319902778, 0.222431242, 0.00142109394], [-0.346609414, -0.213718414, 0.44945997]]]> : tensor<1x4x3xf32>}> : () -> tensor<1x4x3xf32>
    %32 = "tosa.const"() <{values = dense_resource<torch_tensor_3_torch.float32> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
    %33 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %34 = "tosa.const"() <{values = dense<0.14285714285714285> : tensor<1x1xf64>}> : () -> tensor<1x1xf64>
    %35 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
    %36 = tosa.reshape %arg0, %3 : (tensor<1x2x40xf32>, !tosa.shape<4>) -> tensor<1x2x1x40xf32>
    %37 = tosa.transpose %36 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x1x40xf32>) -> tensor<1x1x40x2xf32>
    %38 = tosa.slice %37, %6, %5 : (tensor<1x1x40x2xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x39x2xf32>
    %39 = tosa.conv2d %38, %22, %2, %4, %4 {acc_type = f32, dilation = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x39x2xf32>, tensor<8x1x5x2xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x16x8xf32>
    %40 = tosa.transpose %39 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x1x16x8xf32>) -> tensor<1x8x1x16xf32>
    %41 = tosa.reshape %40, %7 : (tensor<1x8x1x16xf32>, !tosa.shape<3>) -> tensor<1x8x16xf32>
    %42 = tosa.add %23, %1 : (tensor<1xf32>, tensor<8xf32>) -> tensor<8xf32>
    %43 = tosa.pow %42, %24 : (tensor<8xf32>, tensor<1xf32>) -> tensor<8xf32>
    %44 = tosa.reciprocal %43 : (tensor<8xf32>) -> tensor<8xf32>
    %45 = tosa.sub %41, %25 : (tensor<1x8x16xf32>, tensor<1x8x1xf32>) -> tensor<1x8x16xf32>
    %46 = tosa.reshape %44, %9 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x8x1xf32>
    %47 = tosa.mul %45, %46, %8 : (tensor<1x8x16xf32>, tensor<1x8x1xf32>, tensor<1xi8>) -> tensor<1x8x16xf32>
    %48 = tosa.mul %47, %26, %8 : (tensor<1x8x16xf32>, tensor<1x8x1xf32>, tensor<1xi8>) -> tensor<1x8x16xf32>
    %49 = tosa.add %48, %27 : (tensor<1x8x16xf32>, tensor<1x8x1xf32>) -> tensor<1x8x16xf32>
    %50 = tosa.slice %49, %11, %10 : (tensor<1x8x16xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x4x16xf32>
    %51 = tosa.slice %49, %12, %10 : (tensor<1x8x16xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x4x16xf32>
    %52 = tosa.sigmoid %51 : (tensor<1x4x16xf32>) -> tensor<1x4x16xf32>
    %53 = tosa.mul %50, %52, %8 : (tensor<1x4x16xf32>, tensor<1x4x16xf32>, tensor<1xi8>) -> tensor<1x4x16xf32>
    %54 = tosa.reshape %53, %13 : (tensor<1x4x16xf32>, !tosa.shape<4>) -> tensor<1x4x1x16xf32>
    %55 = tosa.transpose %54 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x4x1x16xf32>) -> tensor<1x1x16x4xf32>
    %56 = tosa.max_pool2d %55 {kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x16x4xf32>) -> tensor<1x1x8x4xf32>
    %57 = tosa.transpose %56 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x1x8x4xf32>) -> tensor<1x4x1x8xf32>
    %58 = tosa.reshape %57, %14 : (tensor<1x4x1x8xf32>, !tosa.shape<3>) -> tensor<1x4x8xf32>
    %59 = tosa.sin %58 : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
    %60 = tosa.pow %59, %28 : (tensor<1x4x8xf32>, tensor<1x1x1xf32>) -> tensor<1x4x8xf32>
    %61 = tosa.add %58, %60 : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
    %62 = tosa.reshape %61, %15 : (tensor<1x4x8xf32>, !tosa.shape<4>) -> tensor<1x4x1x8xf32>
    %63 = tosa.transpose %62 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x4x1x8xf32>) -> tensor<1x1x8x4xf32>
    %64 = tosa.transpose_conv2d %63, %29, %0, %4, %4 {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x8x4xf32>, tensor<2x1x4x4xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x18x2xf32>
    %65 = tosa.slice %64, %17, %16 : (tensor<1x1x18x2xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x16x2xf32>
    %66 = tosa.transpose %65 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x1x16x2xf32>) -> tensor<1x2x1x16xf32>
    %67 = tosa.reshape %66, %18 : (tensor<1x2x1x16xf32>, !tosa.shape<3>) -> tensor<1x2x16xf32>
    %68 = tosa.tanh %67 : (tensor<1x2x16xf32>) -> tensor<1x2x16xf32>
    %69 = tosa.reduce_sum %58 {axis = 2 : i32} : (tensor<1x4x8xf32>) -> tensor<1x4x1xf32>
    %70 = tosa.reshape %69, %19 : (tensor<1x4x1xf32>, !tosa.shape<2>) -> tensor<1x4xf32>
    %71 = tosa.mul %70, %30, %8 : (tensor<1x4xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1x4xf32>
    %72 = tosa.reshape %71, %20 : (tensor<1x4xf32>, !tosa.shape<3>) -> tensor<1x1x4xf32>
    %73 = tosa.matmul %72, %31, %4, %4 : (tensor<1x1x4xf32>, tensor<1x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x3xf32>
    %74 = tosa.reshape %73, %21 : (tensor<1x1x3xf32>, !tosa.shape<2>) -> tensor<1x3xf32>
    %75 = tosa.add %74, %32 : (tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<1x3xf32>
    %76 = tosa.cast %58 : (tensor<1x4x8xf32>) -> tensor<1x4x8xf64>
    %77 = tosa.reduce_sum %76 {axis = 2 : i32} : (tensor<1x4x8xf64>) -> tensor<1x4x1xf64>
    %78 = tosa.mul %77, %33, %8 : (tensor<1x4x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<1x4x1xf64>
    %79 = tosa.sub %76, %78 : (tensor<1x4x8xf64>, tensor<1x4x1xf64>) -> tensor<1x4x8xf64>
    %80 = tosa.mul %79, %79, %8 : (tensor<1x4x8xf64>, tensor<1x4x8xf64>, tensor<1xi8>) -> tensor<1x4x8xf64>
    %81 = tosa.reduce_sum %80 {axis = 2 : i32} : (tensor<1x4x8xf64>) -> tensor<1x4x1xf64>
    %82 = tosa.reshape %81, %19 : (tensor<1x4x1xf64>, !tosa.shape<2>) -> tensor<1x4xf64>
    %83 = tosa.mul %82, %34, %8 : (tensor<1x4xf64>, tensor<1x1xf64>, tensor<1xi8>) -> tensor<1x4xf64>
    %84 = tosa.cast %83 : (tensor<1x4xf64>) -> tensor<1x4xf32>
    %85 = tosa.pow %84, %35 : (tensor<1x4xf32>, tensor<1x1xf32>) -> tensor<1x4xf32>
    return %68, %75, %85 : tensor<1x2x16xf32>, tensor<1x3xf32>, tensor<1x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_2_torch.float32: "0x04000000A8C2AB3E4785C03D",
      torch_tensor_8_torch.float32_2: "0x040000000DA3103F8D7E313FD4D5913FA420963F43ADBB3FAF92A03F4632973F62A27B3F",
      torch_tensor_8_torch.float32: "0x04000000C5A6733E1969883EF1B2F13CBB17933DFF2F0CBE546E743E3CBE06BEC8F060BE",
      torch_tensor_8_torch.float32_1: "0x040000007C99603DDF6591BD69C7543C84D2363DD235A73D5633223DA52CBF3D2FEBFCBD",
      torch_tensor_8_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_4: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_3_torch.float32: "0x040000000690FE3E884A94BE7067B63D"
    }
  }
#-}
