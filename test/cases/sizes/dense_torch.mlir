module {
  func.func @main(%arg0: !torch.vtensor<[?,3,?,?],f32>) -> !torch.vtensor<[?,2],f32> {
    %0 = torch.vtensor.literal(dense_resource<__elided__> : tensor<2xf32>) : !torch.vtensor<[2],f32>
    %1 = torch.vtensor.literal(dense_resource<__elided__> : tensor<2x200xf32>) : !torch.vtensor<[2,200],f32>
    %int-2 = torch.constant.int -2
    %false = torch.constant.bool false
    %int1 = torch.constant.int 1
    %2 = torch.vtensor.literal(dense_resource<__elided__> : tensor<2xf32>) : !torch.vtensor<[2],f32>
    %3 = torch.vtensor.literal(dense_resource<__elided__> : tensor<2x3x5x5xf32>) : !torch.vtensor<[2,3,5,5],f32>
    %int3 = torch.constant.int 3
    %int2 = torch.constant.int 2
    %int0 = torch.constant.int 0
    %4 = torch.aten.size.int %arg0, %int0 : !torch.vtensor<[?,3,?,?],f32>, !torch.int -> !torch.int
    %5 = torch.aten.size.int %arg0, %int2 : !torch.vtensor<[?,3,?,?],f32>, !torch.int -> !torch.int
    %6 = torch.aten.size.int %arg0, %int3 : !torch.vtensor<[?,3,?,?],f32>, !torch.int -> !torch.int
    %7 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
    %8 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
    %9 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
    %10 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
    %11 = torch.aten.convolution %arg0, %3, %2, %7, %8, %9, %false, %10, %int1 : !torch.vtensor<[?,3,?,?],f32>, !torch.vtensor<[2,3,5,5],f32>, !torch.vtensor<[2],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[?,2,?,?],f32>
    %12 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
    %13 = torch.prim.ListConstruct  : () -> !torch.list<int>
    %14 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
    %15 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
    %16 = torch.aten.max_pool2d %11, %12, %13, %14, %15, %false : !torch.vtensor<[?,2,?,?],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[?,2,?,?],f32>
    %17 = torch.aten.floordiv.int %5, %int2 : !torch.int, !torch.int -> !torch.int
    %18 = torch.aten.add.int %int-2, %17 : !torch.int, !torch.int -> !torch.int
    %19 = torch.aten.floordiv.int %6, %int2 : !torch.int, !torch.int -> !torch.int
    %20 = torch.aten.add.int %int-2, %19 : !torch.int, !torch.int -> !torch.int
    %21 = torch.aten.mul.int %int2, %18 : !torch.int, !torch.int -> !torch.int
    %22 = torch.aten.mul.int %21, %20 : !torch.int, !torch.int -> !torch.int
    %23 = torch.prim.ListConstruct %4, %22 : (!torch.int, !torch.int) -> !torch.list<int>
    %24 = torch.aten.view %16, %23 : !torch.vtensor<[?,2,?,?],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
    %25 = torch.prim.ListConstruct %int1, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
    %26 = torch.aten.permute %1, %25 : !torch.vtensor<[2,200],f32>, !torch.list<int> -> !torch.vtensor<[200,2],f32>
    %27 = torch.aten.mm %24, %26 : !torch.vtensor<[?,?],f32>, !torch.vtensor<[200,2],f32> -> !torch.vtensor<[?,2],f32>
    %28 = torch.aten.mul.Scalar %27, %int1 : !torch.vtensor<[?,2],f32>, !torch.int -> !torch.vtensor<[?,2],f32>
    %29 = torch.aten.mul.Scalar %0, %int1 : !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[2],f32>
    %30 = torch.aten.add.Tensor %28, %29, %int1 : !torch.vtensor<[?,2],f32>, !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[?,2],f32>
    return %30 : !torch.vtensor<[?,2],f32>
  }
}
