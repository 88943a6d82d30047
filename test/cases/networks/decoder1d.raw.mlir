module {
  func.func @main(%arg0: !torch.vtensor<[2,3,20],f32>) -> (!torch.vtensor<[2,4,80],f32>, !torch.vtensor<[2,4,80],f32>, !torch.vtensor<[2,4],f32>, !torch.vtensor<[2,4,40],f32>, !torch.vtensor<[2,4,80],f32>) {
    %int3 = torch.constant.int 3
    %int3_0 = torch.constant.int 3
    %0 = torch.prim.ListConstruct %int3, %int3_0 : (!torch.int, !torch.int) -> !torch.list<int>
    %str = torch.constant.str "reflect"
    %none = torch.constant.none
    %1 = torch.aten.pad %arg0, %0, %str, %none : !torch.vtensor<[2,3,20],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[2,3,26],f32>
    %2 = torch.vtensor.literal(dense_resource<torch_tensor_8_3_7_torch.float32> : tensor<8x3x7xf32>) : !torch.vtensor<[8,3,7],f32>
    %3 = torch.vtensor.literal(dense_resource<torch_tensor_8_1_1_torch.float32> : tensor<8x1x1xf32>) : !torch.vtensor<[8,1,1],f32>
    %int0 = torch.constant.int 0
    %4 = torch.operator "torch.aten._weight_norm"(%2, %3, %int0) : (!torch.vtensor<[8,3,7],f32>, !torch.vtensor<[8,1,1],f32>, !torch.int) -> !torch.vtensor<[8,3,7],f32> 
    %5 = torch.vtensor.literal(dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>) : !torch.vtensor<[8],f32>
    %int1 = torch.constant.int 1
    %6 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
    %int0_1 = torch.constant.int 0
    %7 = torch.prim.ListConstruct %int0_1 : (!torch.int) -> !torch.list<int>
    %int1_2 = torch.constant.int 1
    %8 = torch.prim.ListConstruct %int1_2 : (!torch.int) -> !torch.list<int>
    %int1_3 = torch.constant.int 1
    %9 = torch.aten.conv1d %1, %4, %5, %6, %7, %8, %int1_3 : !torch.vtensor<[2,3,26],f32>, !torch.vtensor<[8,3,7],f32>, !torch.vtensor<[8],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int -> !torch.vtensor<[2,8,20],f32>
    %int1_4 = torch.constant.int 1
    %10 = torch.aten.glu %9, %int1_4 : !torch.vtensor<[2,8,20],f32>, !torch.int -> !torch.vtensor<[2,4,20],f32>
    %11 = torch.aten.sin %10 : !torch.vtensor<[2,4,20],f32> -> !torch.vtensor<[2,4,20],f32>
    %int2 = torch.constant.int 2
    %12 = torch.aten.pow.Tensor_Scalar %11, %int2 : !torch.vtensor<[2,4,20],f32>, !torch.int -> !torch.vtensor<[2,4,20],f32>
    %int1_5 = torch.constant.int 1
    %13 = torch.aten.add.Tensor %10, %12, %int1_5 : !torch.vtensor<[2,4,20],f32>, !torch.vtensor<[2,4,20],f32>, !torch.int -> !torch.vtensor<[2,4,20],f32>
    %14 = torch.vtensor.literal(dense_resource<torch_tensor_4_4_4_torch.float32> : tensor<4x4x4xf32>) : !torch.vtensor<[4,4,4],f32>
    %15 = torch.vtensor.literal(dense_resource<torch_tensor_4_1_1_torch.float32> : tensor<4x1x1xf32>) : !torch.vtensor<[4,1,1],f32>
    %int0_6 = torch.constant.int 0
    %16 = torch.operator "torch.aten._weight_norm"(%14, %15, %int0_6) : (!torch.vtensor<[4,4,4],f32>, !torch.vtensor<[4,1,1],f32>, !torch.int) -> !torch.vtensor<[4,4,4],f32> 
    %17 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>) : !torch.vtensor<[4],f32>
    %int2_7 = torch.constant.int 2
    %18 = torch.prim.ListConstruct %int2_7 : (!torch.int) -> !torch.list<int>
    %int1_8 = torch.constant.int 1
    %19 = torch.prim.ListConstruct %int1_8 : (!torch.int) -> !torch.list<int>
    %int0_9 = torch.constant.int 0
    %20 = torch.prim.ListConstruct %int0_9 : (!torch.int) -> !torch.list<int>
    %int1_10 = torch.constant.int 1
    %int1_11 = torch.constant.int 1
    %21 = torch.prim.ListConstruct %int1_11 : (!torch.int) -> !torch.list<int>
    %22 = torch.aten.conv_transpose1d %13, %16, %17, %18, %19, %20, %int1_10, %21 : !torch.vtensor<[2,4,20],f32>, !torch.vtensor<[4,4,4],f32>, !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int, !torch.list<int> -> !torch.vtensor<[2,4,40],f32>
    %float1.000000e00 = torch.constant.float 1.000000e+00
    %int1_12 = torch.constant.int 1
    %int1_13 = torch.constant.int 1
    %23 = torch.aten.elu %22, %float1.000000e00, %int1_12, %int1_13 : !torch.vtensor<[2,4,40],f32>, !torch.float, !torch.int, !torch.int -> !torch.vtensor<[2,4,40],f32>
    %24 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>) : !torch.vtensor<[4],f32>
    %25 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>) : !torch.vtensor<[4],f32>
    %none_14 = torch.constant.none
    %none_15 = torch.constant.none
    %true = torch.constant.bool true
    %float1.000000e-01 = torch.constant.float 1.000000e-01
    %float1.000000e-05 = torch.constant.float 1.000000e-05
    %false = torch.constant.bool false
    %26 = torch.aten.instance_norm %23, %24, %25, %none_14, %none_15, %true, %float1.000000e-01, %float1.000000e-05, %false : !torch.vtensor<[2,4,40],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.none, !torch.none, !torch.bool, !torch.float, !torch.float, !torch.bool -> !torch.vtensor<[2,4,40],f32>
    %27 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>) : !torch.vtensor<[4],f32>
    %28 = torch.aten.prelu %26, %27 : !torch.vtensor<[2,4,40],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[2,4,40],f32>
    %none_16 = torch.constant.none
    %false_17 = torch.constant.bool false
    %float2.000000e00 = torch.constant.float 2.000000e+00
    %29 = torch.prim.ListConstruct %float2.000000e00 : (!torch.float) -> !torch.list<float>
    %30 = torch.operator "torch.aten.upsample_linear1d.vec"(%28, %none_16, %false_17, %29) : (!torch.vtensor<[2,4,40],f32>, !torch.none, !torch.bool, !torch.list<float>) -> !torch.vtensor<[2,4,80],f32> 
    %int1_18 = torch.constant.int 1
    %int1_19 = torch.constant.int 1
    %31 = torch.prim.ListConstruct %int1_18, %int1_19 : (!torch.int, !torch.int) -> !torch.list<int>
    %str_20 = torch.constant.str "circular"
    %none_21 = torch.constant.none
    %32 = torch.aten.pad %30, %31, %str_20, %none_21 : !torch.vtensor<[2,4,80],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[2,4,82],f32>
    %33 = torch.vtensor.literal(dense_resource<torch_tensor_4_4_3_torch.float32> : tensor<4x4x3xf32>) : !torch.vtensor<[4,4,3],f32>
    %34 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>) : !torch.vtensor<[4],f32>
    %int1_22 = torch.constant.int 1
    %35 = torch.prim.ListConstruct %int1_22 : (!torch.int) -> !torch.list<int>
    %int0_23 = torch.constant.int 0
    %36 = torch.prim.ListConstruct %int0_23 : (!torch.int) -> !torch.list<int>
    %int1_24 = torch.constant.int 1
    %37 = torch.prim.ListConstruct %int1_24 : (!torch.int) -> !torch.list<int>
    %int1_25 = torch.constant.int 1
    %38 = torch.aten.conv1d %32, %33, %34, %35, %36, %37, %int1_25 : !torch.vtensor<[2,4,82],f32>, !torch.vtensor<[4,4,3],f32>, !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int -> !torch.vtensor<[2,4,80],f32>
    %39 = torch.aten.tanh %38 : !torch.vtensor<[2,4,80],f32> -> !torch.vtensor<[2,4,80],f32>
    %int1_26 = torch.constant.int 1
    %none_27 = torch.constant.none
    %40 = torch.aten.log_softmax.int %38, %int1_26, %none_27 : !torch.vtensor<[2,4,80],f32>, !torch.int, !torch.none -> !torch.vtensor<[2,4,80],f32>
    %int-1 = torch.constant.int -1
    %41 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
    %true_28 = torch.constant.bool true
    %false_29 = torch.constant.bool false
    %42 = torch.aten.std.dim %38, %41, %true_28, %false_29 : !torch.vtensor<[2,4,80],f32>, !torch.list<int>, !torch.bool, !torch.bool -> !torch.vtensor<[2,4],f32>
    %int4 = torch.constant.int 4
    %43 = torch.prim.ListConstruct %int4 : (!torch.int) -> !torch.list<int>
    %int2_30 = torch.constant.int 2
    %44 = torch.prim.ListConstruct %int2_30 : (!torch.int) -> !torch.list<int>
    %int1_31 = torch.constant.int 1
    %45 = torch.prim.ListConstruct %int1_31 : (!torch.int) -> !torch.list<int>
    %false_32 = torch.constant.bool false
    %true_33 = torch.constant.bool true
    %46 = torch.aten.avg_pool1d %38, %43, %44, %45, %false_32, %true_33 : !torch.vtensor<[2,4,80],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.bool -> !torch.vtensor<[2,4,40],f32>
    %int-1_34 = torch.constant.int -1
    %none_35 = torch.constant.none
    %47 = torch.aten.cumsum %38, %int-1_34, %none_35 : !torch.vtensor<[2,4,80],f32>, !torch.int, !torch.none -> !torch.vtensor<[2,4,80],f32>
    return %39, %40, %42, %46, %47 : !torch.vtensor<[2,4,80],f32>, !torch.vtensor<[2,4,80],f32>, !torch.vtensor<[2,4],f32>, !torch.vtensor<[2,4,40],f32>, !torch.vtensor<[2,4,80],f32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_3_7_torch.float32: "0x04000000D423D6BAFDBDEF3DE5E937BE087324BE2321ACBD3EAF6F3DE8AC8DBBDB2C313E7AA49EBC21846C3DE70F87BDB5B12FBD3E7A55BE86FD13BE0B3AB8BDF370043CEAADB03D0314063E4A7D17BEE19CC2BD5153A23DF08D393ECBF237BDCF36273EA91110BD5A28BD3C53554A3EEE4A4FBE69AC0CBEC74862BDA234AEBDBE10413ECDD610BE3CBACDBD631D1CBE844751BE977002BEE314403E686BC73DEA9AD83D98073C3C9F1FE5BD8238173D8DA350BE0D7621BE4865E6BD7FFC0C3E3804033ED533C6BD350101BCC2E90E3EE6245E3EE75EB13D5E7FF13CD8D2153E269203BEE08E263DF93E2DBEA8DF1ABED2DDE6BD0037CA3DC8BAB33D3C5D04BEC703873D5A57F53D9FA1E1BC8182083C381A4F3D57A00A3E6F8F563E25332CBE72C7A3BDE1A3AF3DC324393EC973423ECA2A453E1FE2313D0D5042BE1673A43C73CB0BBEFB3F50BEC789463E02E8293E1AE75EBE584C273DB19216BD901613BD8493CCBDB2DCAB3D6F5A04BE5BD5A33D9201E23D15F71F3ECF1AA73D52295DBE64F410BE2526DF3DED133B3D53502EBE79AB00BE1B37523E6C91163E36DDC2BD05F660BDE9DC54BE758680BB5E4628BE155D2CBE23FF44BCE633063DF605B7BDE097043E2FFB07BEAAC14A3E3F22193E976F3CBE39755EBD7B53213CCD68023DC1FD533D5661AF3DF428563C740FDABD1779D33D5D5956BE7F7104BEFDBF5FBD2AB2D9BD18589CBD0F2637BE11213EBD550F3F3DC89211BE2F7B37BCE6F51F3E1BC5B7BCE2BAC63BC3379ABC83E4343DE3140E3EC2AA533E10E80D3EBD26543E004981BC0BBC48BEB6DED3BDDA26183EE269B9BA9622DEBD7E3C2BBEF61E51BE14993CBEB64C35BD9816F53D379EF13DDB8157BE26630B3E12DB2EBE7DF63CBDBA35B5BDDA292CBDC17E2FBD778448BE8BF040BE54DD0BBDDDF1383B2605CBBDCA59A83D",
      torch_tensor_8_1_1_torch.float32: "0x04000000DF9F013F776E1F3FD0D4143FE8612A3FCC88133FDF230A3F391E0C3F16DD153F",
      torch_tensor_8_torch.float32: "0x04000000671F49BE324971BCC382443E864AB6BDDAC7493EA9D9A13DD6A849BE25610D3E",
      torch_tensor_4_4_4_torch.float32: "0x04000000F053ECBC708FE4BD14B64C3E54DF4EBEB0C2DB3CC06456BD16D0363E08EC8E3DCC04F63D40D1B43D003F76BD505A57BD00F752BE4CB60A3E26424B3E5C292F3EAC9334BE60AE363C907634BE88EC0CBE302C15BE34F9AE3DC48D18BE00BAB2BBA04F2C3C0406253EFA8341BE44BF2FBE3CA614BED62E333ECC0BB8BDE0EE573EA024B93D40AA013D00EDF3BA086D4ABD407A003D30D369BD003EE6BAC0A7023D983E48BE7A2D06BED8B74E3E86C14FBE200F93BCC03E7D3E10F4B83DC0F0E73B26DA5DBE2CA2FD3D085836BEA85691BDCCC8ABBD38A417BD8036333B9626533E80ABFF3C204C653E30991C3EC6D821BE54A2E53D24F734BE9CFFD8BD4097963D",
      torch_tensor_4_1_1_torch.float32: "0x040000007B690A3FE87D123FB144F23E85810E3F",
      torch_tensor_4_torch.float32: "0x04000000F00EA93DF20E403E28D2A4BD00D4D139",
      torch_tensor_4_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_2: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32_3: "0x040000000000803E0000803E0000803E0000803E",
      torch_tensor_4_4_3_torch.float32: "0x04000000FE2E183E16F08EBE2AB7553EE77074BE775F823BB40749BDB0AF1BBEE2471C3D9F70743E3ED2ACBD7A7F2FBEB4A6DABD4E7E92BEFE6E053EB2F70DBE9C4445BE294C2ABE7CF5293E338B1C3ECCE1623EBF71D63D6F70C5BD2C36A5BD00A9AE3D07FF723E96BEA03D04DD0BBEDAF40ABEEDBD8BBE42757F3D2EE325BEC2C683BE939A813ED6F73FBE5F8306BD7C60A93DC8AD163CF5E746BE4EF16EBEC79E6B3EEB8A403D623D753E4C32C6BDA424AE3DE53187BD465552BC160934BE57F2C73D",
      torch_tensor_4_torch.float32_4: "0x040000005EEBBA3DCA21C3BBB2F684BDFD3736BE"
    }
  }
#-}
