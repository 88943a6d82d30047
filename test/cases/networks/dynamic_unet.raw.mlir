"builtin.module"() ({
  "func.func"() <{function_type = (!torch.vtensor<[?,3,?,?],f32>) -> !torch.vtensor<[?,3,?,?],f32>, sym_name = "main"}> ({
  ^bb0(%arg0: !torch.vtensor<[?,3,?,?],f32>):
    %0 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %1 = "torch.aten.size.int"(%arg0, %0) : (!torch.vtensor<[?,3,?,?],f32>, !torch.int) -> !torch.int
    %2 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %3 = "torch.aten.size.int"(%arg0, %2) : (!torch.vtensor<[?,3,?,?],f32>, !torch.int) -> !torch.int
    %4 = "torch.constant.int"() <{value = 3 : i64}> : () -> !torch.int
    %5 = "torch.aten.size.int"(%arg0, %4) : (!torch.vtensor<[?,3,?,?],f32>, !torch.int) -> !torch.int
    %6 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %7 = "torch.aten.add.int"(%3, %6) : (!torch.int, !torch.int) -> !torch.int
    %8 = "torch.constant.int"() <{value = -1 : i64}> : () -> !torch.int
    %9 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %10 = "torch.constant.none"() : () -> !torch.none
    %11 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %12 = "torch.constant.device"() <{value = "cpu"}> : () -> !torch.Device
    %13 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %14 = "torch.aten.arange.start_step"(%8, %7, %9, %10, %11, %12, %13) : (!torch.int, !torch.int, !torch.int, !torch.none, !torch.int, !torch.Device, !torch.bool) -> !torch.vtensor<[?],si64>
    %15 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %16 = "torch.aten.sub.int"(%3, %15) : (!torch.int, !torch.int) -> !torch.int
    %17 = "torch.aten.abs"(%14) : (!torch.vtensor<[?],si64>) -> !torch.vtensor<[?],si64>
    %18 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %19 = "torch.aten.sub.Tensor"(%16, %17, %18) : (!torch.int, !torch.vtensor<[?],si64>, !torch.int) -> !torch.vtensor<[?],si64>
    %20 = "torch.aten.abs"(%19) : (!torch.vtensor<[?],si64>) -> !torch.vtensor<[?],si64>
    %21 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %22 = "torch.aten.sub.Tensor"(%16, %20, %21) : (!torch.int, !torch.vtensor<[?],si64>, !torch.int) -> !torch.vtensor<[?],si64>
    %23 = "torch.constant.none"() : () -> !torch.none
    %24 = "torch.constant.none"() : () -> !torch.none
    %25 = "torch.constant.none"() : () -> !torch.none
    %26 = "torch.prim.ListConstruct"(%23, %24, %22, %25) : (!torch.none, !torch.none, !torch.vtensor<[?],si64>, !torch.none) -> !torch.list<optional<vtensor>>
    %27 = "torch.aten.index.Tensor"(%arg0, %26) : (!torch.vtensor<[?,3,?,?],f32>, !torch.list<optional<vtensor>>) -> !torch.vtensor<[?,3,?,?],f32>
    %28 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %29 = "torch.aten.add.int"(%5, %28) : (!torch.int, !torch.int) -> !torch.int
    %30 = "torch.constant.int"() <{value = -1 : i64}> : () -> !torch.int
    %31 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %32 = "torch.constant.none"() : () -> !torch.none
    %33 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %34 = "torch.constant.device"() <{value = "cpu"}> : () -> !torch.Device
    %35 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %36 = "torch.aten.arange.start_step"(%30, %29, %31, %32, %33, %34, %35) : (!torch.int, !torch.int, !torch.int, !torch.none, !torch.int, !torch.Device, !torch.bool) -> !torch.vtensor<[?],si64>
    %37 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %38 = "torch.aten.sub.int"(%5, %37) : (!torch.int, !torch.int) -> !torch.int
    %39 = "torch.aten.abs"(%36) : (!torch.vtensor<[?],si64>) -> !torch.vtensor<[?],si64>
    %40 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %41 = "torch.aten.sub.Tensor"(%38, %39, %40) : (!torch.int, !torch.vtensor<[?],si64>, !torch.int) -> !torch.vtensor<[?],si64>
    %42 = "torch.aten.abs"(%41) : (!torch.vtensor<[?],si64>) -> !torch.vtensor<[?],si64>
    %43 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %44 = "torch.aten.sub.Tensor"(%38, %42, %43) : (!torch.int, !torch.vtensor<[?],si64>, !torch.int) -> !torch.vtensor<[?],si64>
    %45 = "torch.constant.none"() : () -> !torch.none
    %46 = "torch.constant.none"() : () -> !torch.none
    %47 = "torch.constant.none"() : () -> !torch.none
    %48 = "torch.prim.ListConstruct"(%45, %46, %47, %44) : (!torch.none, !torch.none, !torch.none, !torch.vtensor<[?],si64>) -> !torch.list<optional<vtensor>>
    %49 = "torch.aten.index.Tensor"(%27, %48) : (!torch.vtensor<[?,3,?,?],f32>, !torch.list<optional<vtensor>>) -> !torch.vtensor<[?,3,?,?],f32>
    %50 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_3_3_3_torch.float32> : tensor<4x3x3x3xf32>}> : () -> !torch.vtensor<[4,3,3,3],f32>
    %51 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>}> : () -> !torch.vtensor<[4],f32>
    %52 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %53 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %54 = "torch.prim.ListConstruct"(%52, %53) : (!torch.int, !torch.int) -> !torch.list<int>
    %55 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %56 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %57 = "torch.prim.ListConstruct"(%55, %56) : (!torch.int, !torch.int) -> !torch.list<int>
    %58 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %59 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %60 = "torch.prim.ListConstruct"(%58, %59) : (!torch.int, !torch.int) -> !torch.list<int>
    %61 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %62 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %63 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %64 = "torch.prim.ListConstruct"(%62, %63) : (!torch.int, !torch.int) -> !torch.list<int>
    %65 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %66 = "torch.aten.convolution"(%49, %50, %51, %54, %57, %60, %61, %64, %65) : (!torch.vtensor<[?,3,?,?],f32>, !torch.vtensor<[4,3,3,3],f32>, !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int) -> !torch.vtensor<[?,4,?,?],f32>
    %67 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %68 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %69 = "torch.prim.ListConstruct"(%67, %68) : (!torch.int, !torch.int) -> !torch.list<int>
    %70 = "torch.prim.ListConstruct"() : () -> !torch.list<int>
    %71 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %72 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %73 = "torch.prim.ListConstruct"(%71, %72) : (!torch.int, !torch.int) -> !torch.list<int>
    %74 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %75 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %76 = "torch.prim.ListConstruct"(%74, %75) : (!torch.int, !torch.int) -> !torch.list<int>
    %77 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %78:2 = "torch.aten.max_pool2d_with_indices"(%66, %69, %70, %73, %76, %77) : (!torch.vtensor<[?,4,?,?],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool) -> (!torch.vtensor<[?,4,?,?],f32>, !torch.vtensor<[?,4,?,?],si64>)
    %79 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %80 = "torch.aten.floordiv.int"(%3, %79) : (!torch.int, !torch.int) -> !torch.int
    %81 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %82 = "torch.aten.floordiv.int"(%5, %81) : (!torch.int, !torch.int) -> !torch.int
    %83 = "torch.aten.mul.int"(%80, %82) : (!torch.int, !torch.int) -> !torch.int
    %84 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>}> : () -> !torch.vtensor<[4],f32>
    %85 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>}> : () -> !torch.vtensor<[4],f32>
    %86 = "torch.constant.int"() <{value = 4 : i64}> : () -> !torch.int
    %87 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %88 = "torch.constant.float"() <{value = 1.000000e-05 : f64}> : () -> !torch.float
    %89:3 = "torch.aten.native_group_norm"(%78#0, %84, %85, %1, %86, %83, %87, %88) : (!torch.vtensor<[?,4,?,?],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.int, !torch.int, !torch.int, !torch.int, !torch.float) -> (!torch.vtensor<[?,4,?,?],f32>, !torch.vtensor<[?,2],f32>, !torch.vtensor<[?,2],f32>)
    %90 = "torch.prim.ListConstruct"(%3, %5) : (!torch.int, !torch.int) -> !torch.list<int>
    %91 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %92 = "torch.constant.none"() : () -> !torch.none
    %93 = "torch.aten.upsample_bilinear2d.vec"(%89#0, %90, %91, %92) : (!torch.vtensor<[?,4,?,?],f32>, !torch.list<int>, !torch.bool, !torch.none) -> !torch.vtensor<[?,4,?,?],f32>
    %94 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %95 = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
    %96 = "torch.prim.ListConstruct"(%94, %95) : (!torch.int, !torch.int) -> !torch.list<int>
    %97 = "torch.prim.ListConstruct"() : () -> !torch.list<int>
    %98 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %99 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %100 = "torch.prim.ListConstruct"(%98, %99) : (!torch.int, !torch.int) -> !torch.list<int>
    %101 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %102 = "torch.constant.bool"() <{value = true}> : () -> !torch.bool
    %103 = "torch.constant.none"() : () -> !torch.none
    %104 = "torch.aten.avg_pool2d"(%66, %96, %97, %100, %101, %102, %103) : (!torch.vtensor<[?,4,?,?],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.bool, !torch.none) -> !torch.vtensor<[?,4,?,?],f32>
    %105 = "torch.prim.ListConstruct"(%3, %5) : (!torch.int, !torch.int) -> !torch.list<int>
    %106 = "torch.constant.none"() : () -> !torch.none
    %107 = "torch.aten.upsample_nearest2d.vec"(%104, %105, %106) : (!torch.vtensor<[?,4,?,?],f32>, !torch.list<int>, !torch.none) -> !torch.vtensor<[?,4,?,?],f32>
    %108 = "torch.prim.ListConstruct"(%66, %93, %107) : (!torch.vtensor<[?,4,?,?],f32>, !torch.vtensor<[?,4,?,?],f32>, !torch.vtensor<[?,4,?,?],f32>) -> !torch.list<vtensor>
    %109 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %110 = "torch.aten.cat"(%108, %109) : (!torch.list<vtensor>, !torch.int) -> !torch.vtensor<[?,12,?,?],f32>
    %111 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_3_12_1_1_torch.float32> : tensor<3x12x1x1xf32>}> : () -> !torch.vtensor<[3,12,1,1],f32>
    %112 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>}> : () -> !torch.vtensor<[3],f32>
    %113 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %114 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %115 = "torch.prim.ListConstruct"(%113, %114) : (!torch.int, !torch.int) -> !torch.list<int>
    %116 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %117 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %118 = "torch.prim.ListConstruct"(%116, %117) : (!torch.int, !torch.int) -> !torch.list<int>
    %119 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %120 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %121 = "torch.prim.ListConstruct"(%119, %120) : (!torch.int, !torch.int) -> !torch.list<int>
    %122 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %123 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %124 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
    %125 = "torch.prim.ListConstruct"(%123, %124) : (!torch.int, !torch.int) -> !torch.list<int>
    %126 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %127 = "torch.aten.convolution"(%110, %111, %112, %115, %118, %121, %122, %125, %126) : (!torch.vtensor<[?,12,?,?],f32>, !torch.vtensor<[3,12,1,1],f32>, !torch.vtensor<[3],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int) -> !torch.vtensor<[?,3,?,?],f32>
    %128 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
    %129 = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
    %130 = "torch.aten._softmax"(%127, %128, %129) : (!torch.vtensor<[?,3,?,?],f32>, !torch.int, !torch.bool) -> !torch.vtensor<[?,3,?,?],f32>
    "func.return"(%130) : (!torch.vtensor<[?,3,?,?],f32>) -> ()
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_3_3_3_torch.float32: "0x040000008BDABCBAC56ED33D543222BEDB0711BECCCD97BDC461533D56E479BBFC401C3ED7E88BBC6E96503D293A6EBD9CF21ABDFC443CBEE48302BE0379A2BDB69AE93B09D19B3DDD7DEC3DE29905BEE2A1ABBD58288F3DC5A4233E2D3A22BD0E78133E221DFEBC43D2A63CF270323EA2D036BEEC1FF8BD619047BD88A299BD87442A3EDB78FFBD416FB5BD28AE09BE299138BEFD12E6BD6966293E1CDFAF3D1C07BF3D9AD3253C6511CABD395D053D8F0038BE34650EBE9A30CBBD2EADF83D6317E73D54CCAEBDFC8AE3BB3613FC3DA8E9433E206D9C3D15FBD43CCB21043EBA11E8BDF4E3123DE2C918BEF29508BEE89ACBBD3456B23DB1819E3DF077E9BDC6246E3DE15ED83DF6FCC6BCD7C7F03BADA5363D8C83F43D72393D3EAEDD17BE887090BD6AE69A3D0448233EA57D2B3E94E22D3ED9E01C3D215E2BBEE807913C2093F6BDC0A837BE1F182F3EE0D7153EEC9444BE0C8B133DFCCA04BD34B801BD566BB4BD7091973DFF72E9BDCD7C903D9451C73D76130D3E5D5F933DC90B43BE0CADFFBD86CCC43DB5FC243DF5BA19BEC5F3E2BD7664393EDEC9043E9FDAABBDA06546BD3ABA3BBE7BB262BB8C6714BEAA0218BE",
      torch_tensor_4_torch.float32: "0x0400000015BC2DBC1BB6EC3C4F69A1BD5EDFE93D",
      torch_tensor_4_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_2: "0x0400000000000000000000000000000000000000",
      torch_tensor_3_12_1_1_torch.float32: "0x04000000DDE233BE5E1C863EB1934A3EFA4679BE5F2493BD146A553CF0832C3D11388C3D9701E83D4CA78D3CBE3B10BE52E00B3E51C78DBEC1342FBE26FF93BD09FE0FBEE6D2CEBD6C4872BE69847BBD9CBF7C3D519340BE08B972BC9F9B533ED21AF3BC9272033CD102CCBC664C6F3DCEF43B3E2B018C3E82B93B3E2D538C3E3607ABBCFFC584BE89230CBE2147493E7647F5BA",
      torch_tensor_3_torch.float32: "0x04000000B6ED12BE398662BE0C528ABE"
    }
  }
#-}
