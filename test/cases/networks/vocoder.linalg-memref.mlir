#map = affine_map<(d0, d1) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d1 * 3 + d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d2, d1 + d3 * 2)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map8 = affine_map<(d0, d1, d2) -> (d1, d0 + d2)>
#map9 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map10 = affine_map<(d0, d1, d2) -> (d1, d0)>
#map11 = affine_map<(d0, d1, d2) -> (d0, d1 * 2 + d2)>
#map12 = affine_map<(d0, d1, d2) -> (d2)>
#map13 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d2, d1 + d3)>
#map15 = affine_map<(d0) -> (d0)>
"builtin.module"() ({
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[0.701285541, -2.34205556, -1.49109757, 2.93931818]> : tensor<4xf32>, sym_name = "__constant_4xf32_0", sym_visibility = "private", type = memref<4xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[0.188764989, -0.0404909402]> : tensor<2xf32>, sym_name = "__constant_2xf32", sym_visibility = "private", type = memref<2xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[[[-0.177758083, -0.319365621, 0.155523717, -0.21366787], [-0.0557335578, -0.110274695, -0.0280930661, -0.308076888]], [[-0.324279606, 0.151984394, -0.0400630645, -0.213274181], [-0.00900665484, -0.322699666, 0.0938480496, 0.167903557]], [[0.342881918, -0.288030416, -0.0428708903, 0.191871628], [0.324017793, -0.251543343, 0.150246859, 0.145969495]], [[0.213147014, -0.243745416, 0.252301514, -1.539950e-01], [-0.217629343, 0.0702005476, 0.299509287, -0.234130666]]]> : tensor<4x2x4xf32>, sym_name = "__constant_4x2x4xf32", sym_visibility = "private", type = memref<4x2x4xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[-0.148626775, 0.383563906, -0.284247786, 0.53510958]> : tensor<4xf32>, sym_name = "__constant_4xf32", sym_visibility = "private", type = memref<4xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[-0.106253311, 0.228676662, -0.148672506, -0.215376124, -0.0450378321, 0.274687141, 0.0628125072, 0.0398871712]> : tensor<8xf32>, sym_name = "__constant_8xf32", sym_visibility = "private", type = memref<8xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[[[0.0971229895, 0.115700126, 0.173568755], [-0.0646288767, -0.0184952747, 0.231590658], [-0.232669026, -0.199537933, 0.021118043], [-0.114352182, 0.0165327135, 0.255004078]], [[-0.0334642716, -0.246134385, -0.131225243], [0.265109658, -0.0634188578, -0.12657766], [0.129940331, 0.0357368924, -0.254518956], [0.2404048, 0.16256012, 0.25091213]], [[0.126324028, -0.0973279476, -9.423720e-02], [0.13989836, -0.0559607856, 0.0565957725], [-0.27972278, -0.142698556, 0.107227676], [-0.0142313614, -0.138780758, -0.251801938]], [[0.183470339, -0.0580406934, -0.283632845], [0.278509259, 1.404770e-01, -0.172667861], [-0.21068415, 0.278950453, 0.00120530685], [-0.173615694, 0.166117162, -0.0601307526]], [[0.0197751187, -0.150380582, -0.244506314], [-0.191715702, -0.031697385, -0.208985686], [0.284520745, 0.00312436861, -0.110514022], [0.114090234, -0.255930364, -0.147655055]], [[0.108426683, -0.245276481, 0.143876538], [0.0242646411, -0.24069941, -0.2864905], [0.0912359654, 0.136447579, -0.0577079915], [-0.255262554, -0.166376874, 0.030681381]], [[0.0105022918, 0.0738941655, 0.0510435812], [-0.0151312891, 0.15234153, 0.280018806], [0.240412608, 0.262312144, -0.0974288135], [-0.0985290929, -0.0319278464, 0.0853204801]], [[0.116849549, -0.0257313829, -0.186462834], [-0.2178054, 0.277912915, -0.0776119828], [-0.0390198678, -0.176917493, -0.143113539], [0.0634045079, 0.121586055, -0.114120066]]]> : tensor<8x4x3xf32>, sym_name = "__constant_8x4x3xf32", sym_visibility = "private", type = memref<8x4x3xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[[-0.478110641, -0.212428197, 0.324789941, -0.504838288, -0.477407217, 0.308509111, -0.314643919], [0.275132835, 1.172970e-01, 0.0944945812, 0.299054772, -0.348701686, 0.275670826, 0.122081108], [-0.146636665, 0.0532427207, -0.0609863922, -0.0878341868, -0.0236994848, -0.103168271, 0.191348523], [0.401100188, -4.971340e-02, -0.41325134, -0.0285086911, 0.0307898205, 0.311494321, 0.014993622]]> : tensor<4x7xf32>, sym_name = "__constant_4x7xf32", sym_visibility = "private", type = memref<4x7xf32>}> : () -> ()
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[[-0.0718872845, 0.360779703, -0.286164165], [0.391449779, 0.136395589, 0.064191632], [0.0794816985, -0.356066465, 0.428801954], [0.303228915, -0.451555729, -0.537560225]]> : tensor<4x3xf32>, sym_name = "__constant_4x3xf32", sym_visibility = "private", type = memref<4x3xf32>}> : () -> ()
  "func.func"() <{function_type = (memref<1x1x48xf32, strided<[?, ?, ?], offset: ?>>) -> (memref<1x2x16xf32>, memref<1x2xf32>, memref<1x2xf32>), sym_name = "main"}> ({
  ^bb0(%arg0: memref<1x1x48xf32, strided<[?, ?, ?], offset: ?>>):
    %0 = "arith.constant"() <{value = 1.600000e+01 : f32}> : () -> f32
    %1 = "arith.constant"() <{value = 3 : index}> : () -> index
    %2 = "arith.constant"() <{value = 2.000000e+01 : f32}> : () -> f32
    %3 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
    %4 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %5 = "arith.constant"() <{value = 2 : i64}> : () -> i64
    %6 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32
    %7 = "arith.constant"() <{value = 2.30258512 : f32}> : () -> f32
    %8 = "arith.constant"() <{value = 0x7F800000 : f32}> : () -> f32
    %9 = "memref.get_global"() <{name = @__constant_4x3xf32}> : () -> memref<4x3xf32>
    %10 = "memref.get_global"() <{name = @__constant_4x7xf32}> : () -> memref<4x7xf32>
    %11 = "memref.get_global"() <{name = @__constant_8x4x3xf32}> : () -> memref<8x4x3xf32>
    %12 = "memref.get_global"() <{name = @__constant_8xf32}> : () -> memref<8xf32>
    %13 = "memref.get_global"() <{name = @__constant_4xf32}> : () -> memref<4xf32>
    %14 = "memref.get_global"() <{name = @__constant_4x2x4xf32}> : () -> memref<4x2x4xf32>
    %15 = "memref.get_global"() <{name = @__constant_2xf32}> : () -> memref<2xf32>
    %16 = "memref.get_global"() <{name = @__constant_4xf32_0}> : () -> memref<4xf32>
    %17 = "memref.collapse_shape"(%arg0) <{reassociation = [[0, 1, 2]]}> : (memref<1x1x48xf32, strided<[?, ?, ?], offset: ?>>) -> memref<48xf32, strided<[?], offset: ?>>
    %18 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<54xf32>
    "linalg.map"(%18) ({
    ^bb0(%arg46: f32):
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<54xf32>) -> ()
    %19 = "memref.subview"(%18) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 3>, static_sizes = array<i64: 48>, static_strides = array<i64: 1>}> : (memref<54xf32>) -> memref<48xf32, strided<[1], offset: 3>>
    "memref.copy"(%17, %19) : (memref<48xf32, strided<[?], offset: ?>>, memref<48xf32, strided<[1], offset: 3>>) -> ()
    %20 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x16xf32>
    "linalg.generic"(%16, %20) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg44: f32, %arg45: f32):
      "linalg.yield"(%arg44) : (f32) -> ()
    }) : (memref<4xf32>, memref<4x16xf32>) -> ()
    "linalg.generic"(%18, %10, %20) <{indexing_maps = [#map2, #map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg41: f32, %arg42: f32, %arg43: f32):
      %84 = "arith.mulf"(%arg41, %arg42) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %85 = "arith.addf"(%arg43, %84) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%85) : (f32) -> ()
    }) : (memref<54xf32>, memref<4x7xf32>, memref<4x16xf32>) -> ()
    %21 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x16xf32>
    "linalg.generic"(%20, %21) <{indexing_maps = [#map1, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg39: f32, %arg40: f32):
      %81 = "math.sin"(%arg39) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %82 = "math.fpowi"(%81, %5) <{fastmath = #arith.fastmath<none>}> : (f32, i64) -> f32
      %83 = "arith.addf"(%arg39, %82) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%83) : (f32) -> ()
    }) : (memref<4x16xf32>, memref<4x16xf32>) -> ()
    %22 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x20xf32>
    "linalg.map"(%22) ({
    ^bb0(%arg38: f32):
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<4x20xf32>) -> ()
    %23 = "memref.subview"(%22) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 4>, static_sizes = array<i64: 4, 16>, static_strides = array<i64: 1, 1>}> : (memref<4x20xf32>) -> memref<4x16xf32, strided<[20, 1], offset: 4>>
    "memref.copy"(%21, %23) : (memref<4x16xf32>, memref<4x16xf32, strided<[20, 1], offset: 4>>) -> ()
    %24 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8x16xf32>
    "linalg.generic"(%12, %24) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg36: f32, %arg37: f32):
      "linalg.yield"(%arg36) : (f32) -> ()
    }) : (memref<8xf32>, memref<8x16xf32>) -> ()
    "linalg.generic"(%22, %11, %24) <{indexing_maps = [#map5, #map6, #map7], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg33: f32, %arg34: f32, %arg35: f32):
      %79 = "arith.mulf"(%arg33, %arg34) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %80 = "arith.addf"(%arg35, %79) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%80) : (f32) -> ()
    }) : (memref<4x20xf32>, memref<8x4x3xf32>, memref<8x16xf32>) -> ()
    %25 = "memref.expand_shape"(%24) <{reassociation = [[0, 1], [2]], static_output_shape = array<i64: 1, 8, 16>}> : (memref<8x16xf32>) -> memref<1x8x16xf32>
    %26 = "memref.subview"(%25) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 0>, static_sizes = array<i64: 1, 4, 16>, static_strides = array<i64: 1, 1, 1>}> : (memref<1x8x16xf32>) -> memref<4x16xf32, strided<[16, 1]>>
    %27 = "memref.subview"(%25) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 4, 0>, static_sizes = array<i64: 1, 4, 16>, static_strides = array<i64: 1, 1, 1>}> : (memref<1x8x16xf32>) -> memref<4x16xf32, strided<[16, 1], offset: 64>>
    %28 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x16xf32>
    "linalg.generic"(%26, %27, %28) <{indexing_maps = [#map1, #map1, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg30: f32, %arg31: f32, %arg32: f32):
      %74 = "arith.negf"(%arg31) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %75 = "math.exp"(%74) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %76 = "arith.addf"(%75, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %77 = "arith.divf"(%3, %76) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %78 = "arith.mulf"(%arg30, %77) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%78) : (f32) -> ()
    }) : (memref<4x16xf32, strided<[16, 1]>>, memref<4x16xf32, strided<[16, 1], offset: 64>>, memref<4x16xf32>) -> ()
    %29 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x18xf32>
    "linalg.map"(%29) ({
    ^bb0(%arg29: f32):
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<4x18xf32>) -> ()
    %30 = "memref.subview"(%29) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 1>, static_sizes = array<i64: 4, 16>, static_strides = array<i64: 1, 1>}> : (memref<4x18xf32>) -> memref<4x16xf32, strided<[18, 1], offset: 1>>
    "memref.copy"(%28, %30) : (memref<4x16xf32>, memref<4x16xf32, strided<[18, 1], offset: 1>>) -> ()
    %31 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x16xf32>
    "linalg.generic"(%13, %31) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg27: f32, %arg28: f32):
      "linalg.yield"(%arg27) : (f32) -> ()
    }) : (memref<4xf32>, memref<4x16xf32>) -> ()
    "linalg.generic"(%29, %9, %31) <{indexing_maps = [#map8, #map9, #map10], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg24: f32, %arg25: f32, %arg26: f32):
      %72 = "arith.mulf"(%arg24, %arg25) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %73 = "arith.addf"(%arg26, %72) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%73) : (f32) -> ()
    }) : (memref<4x18xf32>, memref<4x3xf32>, memref<4x16xf32>) -> ()
    %32 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x16xf32>
    "linalg.generic"(%31, %32) <{indexing_maps = [#map1, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg22: f32, %arg23: f32):
      %63 = "math.absf"(%arg22) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %64 = "arith.negf"(%63) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %65 = "math.exp"(%64) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %66 = "math.log1p"(%65) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %67 = "arith.cmpf"(%arg22, %4) <{fastmath = #arith.fastmath<none>, predicate = 9 : i64}> : (f32, f32) -> i1
      %68 = "arith.select"(%67, %arg22, %4) : (i1, f32, f32) -> f32
      %69 = "arith.addf"(%68, %66) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %70 = "arith.cmpf"(%arg22, %2) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f32, f32) -> i1
      %71 = "arith.select"(%70, %arg22, %69) : (i1, f32, f32) -> f32
      "linalg.yield"(%71) : (f32) -> ()
    }) : (memref<4x16xf32>, memref<4x16xf32>) -> ()
    %33 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x19xf32>
    "linalg.generic"(%33) <{indexing_maps = [#map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg21: f32):
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<4x19xf32>) -> ()
    %34 = "memref.expand_shape"(%33) <{reassociation = [[0, 1], [2]], static_output_shape = array<i64: 1, 4, 19>}> : (memref<4x19xf32>) -> memref<1x4x19xf32>
    %35 = "memref.subview"(%34) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 2>, static_sizes = array<i64: 1, 4, 8>, static_strides = array<i64: 1, 1, 2>}> : (memref<1x4x19xf32>) -> memref<4x8xf32, strided<[19, 2], offset: 2>>
    "linalg.generic"(%35) <{indexing_maps = [#map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg20: f32):
      "linalg.yield"(%6) : (f32) -> ()
    }) : (memref<4x8xf32, strided<[19, 2], offset: 2>>) -> ()
    %36 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    "linalg.generic"(%32, %36, %35) <{indexing_maps = [#map11, #map12, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg17: f32, %arg18: f32, %arg19: f32):
      %62 = "arith.maximumf"(%arg19, %arg17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%62) : (f32) -> ()
    }) : (memref<4x16xf32>, memref<2xf32>, memref<4x8xf32, strided<[19, 2], offset: 2>>) -> ()
    %37 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x4x4xf32>
    "linalg.generic"(%37) <{indexing_maps = [#map13], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg16: f32):
      %57 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %58 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %59 = "linalg.index"() <{dim = 2 : i64}> : () -> index
      %60 = "arith.subi"(%1, %59) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %61 = "memref.load"(%14, %58, %57, %60) <{nontemporal = false}> : (memref<4x2x4xf32>, index, index, index) -> f32
      "linalg.yield"(%61) : (f32) -> ()
    }) : (memref<2x4x4xf32>) -> ()
    %38 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x16xf32>
    "linalg.generic"(%15, %38) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg14: f32, %arg15: f32):
      "linalg.yield"(%arg14) : (f32) -> ()
    }) : (memref<2xf32>, memref<2x16xf32>) -> ()
    "linalg.generic"(%33, %37, %38) <{indexing_maps = [#map14, #map6, #map7], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg11: f32, %arg12: f32, %arg13: f32):
      %55 = "arith.mulf"(%arg11, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %56 = "arith.addf"(%arg13, %55) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%56) : (f32) -> ()
    }) : (memref<4x19xf32>, memref<2x4x4xf32>, memref<2x16xf32>) -> ()
    %39 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x16xf32>
    "linalg.generic"(%38, %39) <{indexing_maps = [#map1, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      %54 = "math.tanh"(%arg9) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%54) : (f32) -> ()
    }) : (memref<2x16xf32>, memref<2x16xf32>) -> ()
    %40 = "memref.expand_shape"(%39) <{reassociation = [[0, 1], [2]], static_output_shape = array<i64: 1, 2, 16>}> : (memref<2x16xf32>) -> memref<1x2x16xf32>
    %41 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    "linalg.generic"(%41) <{indexing_maps = [#map15], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg8: f32):
      "linalg.yield"(%4) : (f32) -> ()
    }) : (memref<2xf32>) -> ()
    "linalg.generic"(%39, %41) <{indexing_maps = [#map1, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: f32, %arg7: f32):
      %52 = "math.absf"(%arg6) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %53 = "arith.addf"(%52, %arg7) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%53) : (f32) -> ()
    }) : (memref<2x16xf32>, memref<2xf32>) -> ()
    %42 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    "linalg.generic"(%41, %42) <{indexing_maps = [#map15, #map15], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg4: f32, %arg5: f32):
      %48 = "arith.divf"(%arg4, %0) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %49 = "arith.addf"(%48, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %50 = "math.log"(%49) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %51 = "arith.divf"(%50, %7) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%51) : (f32) -> ()
    }) : (memref<2xf32>, memref<2xf32>) -> ()
    %43 = "memref.expand_shape"(%42) <{reassociation = [[0, 1]], static_output_shape = array<i64: 1, 2>}> : (memref<2xf32>) -> memref<1x2xf32>
    %44 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    "linalg.generic"(%44) <{indexing_maps = [#map15], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg3: f32):
      "linalg.yield"(%8) : (f32) -> ()
    }) : (memref<2xf32>) -> ()
    "linalg.generic"(%39, %44) <{indexing_maps = [#map1, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1: f32, %arg2: f32):
      %46 = "math.cos"(%arg1) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %47 = "arith.minimumf"(%46, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%47) : (f32) -> ()
    }) : (memref<2x16xf32>, memref<2xf32>) -> ()
    %45 = "memref.expand_shape"(%44) <{reassociation = [[0, 1]], static_output_shape = array<i64: 1, 2>}> : (memref<2xf32>) -> memref<1x2xf32>
    "memref.dealloc"(%18) : (memref<54xf32>) -> ()
    "memref.dealloc"(%20) : (memref<4x16xf32>) -> ()
    "memref.dealloc"(%21) : (memref<4x16xf32>) -> ()
    "memref.dealloc"(%22) : (memref<4x20xf32>) -> ()
    "memref.dealloc"(%24) : (memref<8x16xf32>) -> ()
    "memref.dealloc"(%28) : (memref<4x16xf32>) -> ()
    "memref.dealloc"(%29) : (memref<4x18xf32>) -> ()
    "memref.dealloc"(%31) : (memref<4x16xf32>) -> ()
    "memref.dealloc"(%32) : (memref<4x16xf32>) -> ()
    "memref.dealloc"(%33) : (memref<4x19xf32>) -> ()
    "memref.dealloc"(%36) : (memref<2xf32>) -> ()
    "memref.dealloc"(%37) : (memref<2x4x4xf32>) -> ()
    "memref.dealloc"(%38) : (memref<2x16xf32>) -> ()
    "memref.dealloc"(%41) : (memref<2xf32>) -> ()
    "func.return"(%40, %43, %45) : (memref<1x2x16xf32>, memref<1x2xf32>, memref<1x2xf32>) -> ()
  }) : () -> ()
}) : () -> ()

