module attributes {stream.affinity.default = #hal.device.affinity<@__device_0>} {
  util.global private @__device_0 = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "generic", cpu_features = "", data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", iree.encoding.resolver = #iree_cpu.cpu_encoding_resolver<>, max_stack_allocation_size = 32768 : i64, native_vector_size = 16 : i64, target_triple = "x86_64-unknown-unknown-eabi-elf"}>]> : !hal.device
  util.global private @__hoisted_tensor_2x4x4xf32 {stream.affinity.default = #hal.device.affinity<@__device_0>} : tensor<2x4x4xf32>
  util.initializer attributes {stream.affinity.default = #hal.device.affinity<@__device_0>} {
    %0 = flow.dispatch.workgroups() : () -> tensor<32xf32> =
        (%arg0: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xf32>>) {
      %c4 = arith.constant 4 : index
      %c3 = arith.constant 3 : index
      %cst = arith.constant dense<[[[-0.177758083, -0.319365621, 0.155523717, -0.21366787], [-0.0557335578, -0.110274695, -0.0280930661, -0.308076888]], [[-0.324279606, 0.151984394, -0.0400630645, -0.213274181], [-0.00900665484, -0.322699666, 0.0938480496, 0.167903557]], [[0.342881918, -0.288030416, -0.0428708903, 0.191871628], [0.324017793, -0.251543343, 0.150246859, 0.145969495]], [[0.213147014, -0.243745416, 0.252301514, -1.539950e-01], [-0.217629343, 0.0702005476, 0.299509287, -0.234130666]]]> : tensor<4x2x4xf32>
      %2 = tensor.empty() : tensor<32xf32>
      %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%2 : tensor<32xf32>) {
      ^bb0(%out: f32):
        %4 = linalg.index 0 : index
        %5 = arith.remsi %4, %c4 : index
        %6 = arith.divsi %4, %c4 : index
        %7 = arith.remsi %6, %c4 : index
        %8 = arith.divsi %6, %c4 : index
        %9 = arith.subi %c3, %5 : index
        %extracted = tensor.extract %cst[%7, %8, %9] : tensor<4x2x4xf32>
        linalg.yield %extracted : f32
      } -> tensor<32xf32>
      iree_tensor_ext.dispatch.tensor.store %3, %arg0, offsets = [0], sizes = [32], strides = [1] : tensor<32xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %1 = flow.tensor.reshape %0 : tensor<32xf32> -> tensor<2x4x4xf32>
    util.global.store %1, @__hoisted_tensor_2x4x4xf32 : tensor<2x4x4xf32>
    util.return
  }
  util.func public @main_graph$async(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: !hal.fence) -> (!hal.buffer_view, !hal.buffer_view, !hal.buffer_view) attributes {inlining_policy = #util.inline.never, iree.abi.model = "coarse-fences", iree.abi.stub} {
    %c3 = arith.constant 3 : index
    %cst = arith.constant dense<[[[0.0971229895, 0.115700126, 0.173568755], [-0.0646288767, -0.0184952747, 0.231590658], [-0.232669026, -0.199537933, 0.021118043], [-0.114352182, 0.0165327135, 0.255004078]], [[-0.0334642716, -0.246134385, -0.131225243], [0.265109658, -0.0634188578, -0.12657766], [0.129940331, 0.0357368924, -0.254518956], [0.2404048, 0.16256012, 0.25091213]], [[0.126324028, -0.0973279476, -9.423720e-02], [0.13989836, -0.0559607856, 0.0565957725], [-0.27972278, -0.142698556, 0.107227676], [-0.0142313614, -0.138780758, -0.251801938]], [[0.183470339, -0.0580406934, -0.283632845], [0.278509259, 1.404770e-01, -0.172667861], [-0.21068415, 0.278950453, 0.00120530685], [-0.173615694, 0.166117162, -0.0601307526]], [[0.0197751187, -0.150380582, -0.244506314], [-0.191715702, -0.031697385, -0.208985686], [0.284520745, 0.00312436861, -0.110514022], [0.114090234, -0.255930364, -0.147655055]], [[0.108426683, -0.245276481, 0.143876538], [0.0242646411, -0.24069941, -0.2864905], [0.0912359654, 0.136447579, -0.0577079915], [-0.255262554, -0.166376874, 0.030681381]], [[0.0105022918, 0.0738941655, 0.0510435812], [-0.0151312891, 0.15234153, 0.280018806], [0.240412608, 0.262312144, -0.0974288135], [-0.0985290929, -0.0319278464, 0.0853204801]], [[0.116849549, -0.0257313829, -0.186462834], [-0.2178054, 0.277912915, -0.0776119828], [-0.0390198678, -0.176917493, -0.143113539], [0.0634045079, 0.121586055, -0.114120066]]]> : tensor<8x4x3xf32>
    %cst_0 = arith.constant 0.000000e+00 : f32
    %__hoisted_tensor_2x4x4xf32 = util.global.load immutable @__hoisted_tensor_2x4x4xf32 : tensor<2x4x4xf32>
    %0 = hal.tensor.import wait(%arg1) => %arg0 : !hal.buffer_view -> tensor<1x1x48xf32>
    %1 = flow.tensor.reshape %0 : tensor<1x1x48xf32> -> tensor<48xf32>
    %2 = flow.tensor.splat %cst_0 : tensor<54xf32>
    %3 = flow.tensor.update %1, %2[%c3] : tensor<48xf32> -> %2 as tensor<54xf32>
    %4 = flow.tensor.splat %cst_0 : tensor<4x20xf32>
    %5 = flow.dispatch.workgroups(%3, %4) : (tensor<54xf32>, tensor<4x20xf32>) -> %4 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<54xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x20xf32>>) {
      %cst_1 = arith.constant dense<[[-0.478110641, -0.212428197, 0.324789941, -0.504838288, -0.477407217, 0.308509111, -0.314643919], [0.275132835, 1.172970e-01, 0.0944945812, 0.299054772, -0.348701686, 0.275670826, 0.122081108], [-0.146636665, 0.0532427207, -0.0609863922, -0.0878341868, -0.0236994848, -0.103168271, 0.191348523], [0.401100188, -4.971340e-02, -0.41325134, -0.0285086911, 0.0307898205, 0.311494321, 0.014993622]]> : tensor<4x7xf32>
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant dense<[0.701285541, -2.34205556, -1.49109757, 2.93931818]> : tensor<4xf32>
      %c2_i64 = arith.constant 2 : i64
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0], sizes = [54], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<54xf32>> -> tensor<54xf32>
      %25 = tensor.empty() : tensor<4x16xf32>
      %26 = linalg.fill ins(%cst_2 : f32) outs(%25 : tensor<4x16xf32>) -> tensor<4x16xf32>
      %27 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d1 * 3 + d2)>, affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%24, %cst_1 : tensor<54xf32>, tensor<4x7xf32>) outs(%26 : tensor<4x16xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %29 = arith.mulf %in, %in_4 : f32
        %30 = arith.addf %out, %29 : f32
        linalg.yield %30 : f32
      } -> tensor<4x16xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%27, %cst_3 : tensor<4x16xf32>, tensor<4xf32>) outs(%25 : tensor<4x16xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %29 = arith.addf %in, %in_4 : f32
        %30 = math.sin %29 : f32
        %31 = math.fpowi %30, %c2_i64 : f32, i64
        %32 = arith.addf %29, %31 : f32
        linalg.yield %32 : f32
      } -> tensor<4x16xf32>
      iree_tensor_ext.dispatch.tensor.store %28, %arg4, offsets = [0, 4], sizes = [4, 16], strides = [1, 1] : tensor<4x16xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x20xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %6 = flow.dispatch.workgroups(%5, %cst) : (tensor<4x20xf32>, tensor<8x4x3xf32>) -> tensor<8x16xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x20xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x3xf32>>, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x16xf32>>) {
      %cst_1 = arith.constant 0.000000e+00 : f32
      %cst_2 = arith.constant dense<[-0.106253311, 0.228676662, -0.148672506, -0.215376124, -0.0450378321, 0.274687141, 0.0628125072, 0.0398871712]> : tensor<8xf32>
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 20], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x20xf32>> -> tensor<4x20xf32>
      %25 = iree_tensor_ext.dispatch.tensor.load %arg4, offsets = [0, 0, 0], sizes = [8, 4, 3], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x3xf32>> -> tensor<8x4x3xf32>
      %26 = tensor.empty() : tensor<8x16xf32>
      %27 = linalg.fill ins(%cst_1 : f32) outs(%26 : tensor<8x16xf32>) -> tensor<8x16xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d2, d1 + d3 * 2)>, affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%24, %25 : tensor<4x20xf32>, tensor<8x4x3xf32>) outs(%27 : tensor<8x16xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %30 = arith.mulf %in, %in_3 : f32
        %31 = arith.addf %out, %30 : f32
        linalg.yield %31 : f32
      } -> tensor<8x16xf32>
      %29 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%28, %cst_2 : tensor<8x16xf32>, tensor<8xf32>) outs(%26 : tensor<8x16xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %30 = arith.addf %in, %in_3 : f32
        linalg.yield %30 : f32
      } -> tensor<8x16xf32>
      iree_tensor_ext.dispatch.tensor.store %29, %arg5, offsets = [0, 0], sizes = [8, 16], strides = [1, 1] : tensor<8x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x16xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %7 = flow.tensor.reshape %6 : tensor<8x16xf32> -> tensor<1x8x16xf32>
    %8 = flow.tensor.splat %cst_0 : tensor<4x18xf32>
    %9 = flow.dispatch.workgroups(%7, %8) : (tensor<1x8x16xf32>, tensor<4x18xf32>) -> %8 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x8x16xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x18xf32>>) {
      %cst_1 = arith.constant 1.000000e+00 : f32
      %24 = tensor.empty() : tensor<4x16xf32>
      %25 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 4, 0], sizes = [1, 4, 16], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x8x16xf32>> -> tensor<4x16xf32>
      %26 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [1, 4, 16], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x8x16xf32>> -> tensor<4x16xf32>
      %27 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%26, %25 : tensor<4x16xf32>, tensor<4x16xf32>) outs(%24 : tensor<4x16xf32>) {
      ^bb0(%in: f32, %in_2: f32, %out: f32):
        %28 = arith.negf %in_2 : f32
        %29 = math.exp %28 : f32
        %30 = arith.addf %29, %cst_1 : f32
        %31 = arith.divf %cst_1, %30 : f32
        %32 = arith.mulf %in, %31 : f32
        linalg.yield %32 : f32
      } -> tensor<4x16xf32>
      iree_tensor_ext.dispatch.tensor.store %27, %arg4, offsets = [0, 1], sizes = [4, 16], strides = [1, 1] : tensor<4x16xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x18xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %10 = flow.dispatch.workgroups(%9) : (tensor<4x18xf32>) -> tensor<4x16xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x18xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x16xf32>>) {
      %cst_1 = arith.constant dense<[[-0.0718872845, 0.360779703, -0.286164165], [0.391449779, 0.136395589, 0.064191632], [0.0794816985, -0.356066465, 0.428801954], [0.303228915, -0.451555729, -0.537560225]]> : tensor<4x3xf32>
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 2.000000e+01 : f32
      %cst_4 = arith.constant dense<[-0.148626775, 0.383563906, -0.284247786, 0.53510958]> : tensor<4xf32>
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 18], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x18xf32>> -> tensor<4x18xf32>
      %25 = tensor.empty() : tensor<4x16xf32>
      %26 = linalg.fill ins(%cst_2 : f32) outs(%25 : tensor<4x16xf32>) -> tensor<4x16xf32>
      %27 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d1, d0 + d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d0)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%24, %cst_1 : tensor<4x18xf32>, tensor<4x3xf32>) outs(%26 : tensor<4x16xf32>) {
      ^bb0(%in: f32, %in_5: f32, %out: f32):
        %29 = arith.mulf %in, %in_5 : f32
        %30 = arith.addf %out, %29 : f32
        linalg.yield %30 : f32
      } -> tensor<4x16xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%27, %cst_4 : tensor<4x16xf32>, tensor<4xf32>) outs(%25 : tensor<4x16xf32>) {
      ^bb0(%in: f32, %in_5: f32, %out: f32):
        %29 = arith.addf %in, %in_5 : f32
        %30 = math.absf %29 : f32
        %31 = arith.negf %30 : f32
        %32 = math.exp %31 : f32
        %33 = math.log1p %32 : f32
        %34 = arith.cmpf ugt, %29, %cst_2 : f32
        %35 = arith.select %34, %29, %cst_2 : f32
        %36 = arith.addf %35, %33 : f32
        %37 = arith.cmpf ogt, %29, %cst_3 : f32
        %38 = arith.select %37, %29, %36 : f32
        linalg.yield %38 : f32
      } -> tensor<4x16xf32>
      iree_tensor_ext.dispatch.tensor.store %28, %arg4, offsets = [0, 0], sizes = [4, 16], strides = [1, 1] : tensor<4x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x16xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %11 = flow.tensor.splat %cst_0 : tensor<1x4x19xf32>
    %12 = flow.dispatch.workgroups(%10, %11) : (tensor<4x16xf32>, tensor<1x4x19xf32>) -> %11 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x16xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x4x19xf32>>) {
      %cst_1 = arith.constant 0xFF800000 : f32
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x16xf32>> -> tensor<4x16xf32>
      %25 = tensor.empty() : tensor<4x8xf32>
      %26 = tensor.empty() : tensor<2xf32>
      %27 = linalg.fill ins(%cst_1 : f32) outs(%25 : tensor<4x8xf32>) -> tensor<4x8xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1 * 2 + d2)>, affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%24, %26 : tensor<4x16xf32>, tensor<2xf32>) outs(%27 : tensor<4x8xf32>) {
      ^bb0(%in: f32, %in_2: f32, %out: f32):
        %29 = arith.maximumf %out, %in : f32
        linalg.yield %29 : f32
      } -> tensor<4x8xf32>
      iree_tensor_ext.dispatch.tensor.store %28, %arg4, offsets = [0, 0, 2], sizes = [1, 4, 8], strides = [1, 1, 2] : tensor<4x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x4x19xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %13 = flow.tensor.reshape %12 : tensor<1x4x19xf32> -> tensor<4x19xf32>
    %14 = flow.dispatch.workgroups(%13, %__hoisted_tensor_2x4x4xf32) : (tensor<4x19xf32>, tensor<2x4x4xf32>) -> tensor<2x16xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x19xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x4x4xf32>>, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x16xf32>>) {
      %cst_1 = arith.constant 0.000000e+00 : f32
      %cst_2 = arith.constant dense<[0.188764989, -0.0404909402]> : tensor<2xf32>
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 19], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x19xf32>> -> tensor<4x19xf32>
      %25 = iree_tensor_ext.dispatch.tensor.load %arg4, offsets = [0, 0, 0], sizes = [2, 4, 4], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x4x4xf32>> -> tensor<2x4x4xf32>
      %26 = tensor.empty() : tensor<2x16xf32>
      %27 = linalg.fill ins(%cst_1 : f32) outs(%26 : tensor<2x16xf32>) -> tensor<2x16xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d2, d1 + d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%24, %25 : tensor<4x19xf32>, tensor<2x4x4xf32>) outs(%27 : tensor<2x16xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %30 = arith.mulf %in, %in_3 : f32
        %31 = arith.addf %out, %30 : f32
        linalg.yield %31 : f32
      } -> tensor<2x16xf32>
      %29 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%28, %cst_2 : tensor<2x16xf32>, tensor<2xf32>) outs(%26 : tensor<2x16xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %30 = arith.addf %in, %in_3 : f32
        %31 = math.tanh %30 : f32
        linalg.yield %31 : f32
      } -> tensor<2x16xf32>
      iree_tensor_ext.dispatch.tensor.store %29, %arg5, offsets = [0, 0], sizes = [2, 16], strides = [1, 1] : tensor<2x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x16xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %15 = flow.tensor.reshape %14 : tensor<2x16xf32> -> tensor<1x2x16xf32>
    %16 = flow.dispatch.workgroups(%14) : (tensor<2x16xf32>) -> tensor<2xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x16xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>) {
      %cst_1 = arith.constant 0.000000e+00 : f32
      %cst_2 = arith.constant 1.600000e+01 : f32
      %cst_3 = arith.constant 1.000000e+00 : f32
      %cst_4 = arith.constant 2.30258512 : f32
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [2, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x16xf32>> -> tensor<2x16xf32>
      %25 = tensor.empty() : tensor<2xf32>
      %26 = linalg.fill ins(%cst_1 : f32) outs(%25 : tensor<2xf32>) -> tensor<2xf32>
      %27 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%24 : tensor<2x16xf32>) outs(%26 : tensor<2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %29 = math.absf %in : f32
        %30 = arith.addf %29, %out : f32
        linalg.yield %30 : f32
      } -> tensor<2xf32>
      %28 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%27 : tensor<2xf32>) outs(%25 : tensor<2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %29 = arith.divf %in, %cst_2 : f32
        %30 = arith.addf %29, %cst_3 : f32
        %31 = math.log %30 : f32
        %32 = arith.divf %31, %cst_4 : f32
        linalg.yield %32 : f32
      } -> tensor<2xf32>
      iree_tensor_ext.dispatch.tensor.store %28, %arg4, offsets = [0], sizes = [2], strides = [1] : tensor<2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %17 = flow.tensor.reshape %16 : tensor<2xf32> -> tensor<1x2xf32>
    %18 = flow.dispatch.workgroups(%14) : (tensor<2x16xf32>) -> tensor<2xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x16xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>) {
      %cst_1 = arith.constant 0x7F800000 : f32
      %24 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [2, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x16xf32>> -> tensor<2x16xf32>
      %25 = tensor.empty() : tensor<2xf32>
      %26 = linalg.fill ins(%cst_1 : f32) outs(%25 : tensor<2xf32>) -> tensor<2xf32>
      %27 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%24 : tensor<2x16xf32>) outs(%26 : tensor<2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %28 = math.cos %in : f32
        %29 = arith.minimumf %28, %out : f32
        linalg.yield %29 : f32
      } -> tensor<2xf32>
      iree_tensor_ext.dispatch.tensor.store %27, %arg4, offsets = [0], sizes = [2], strides = [1] : tensor<2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %19 = flow.tensor.reshape %18 : tensor<2xf32> -> tensor<1x2xf32>
    %20:3 = hal.tensor.barrier join(%15, %17, %19 : tensor<1x2x16xf32>, tensor<1x2xf32>, tensor<1x2xf32>) => %arg2 : !hal.fence
    %21 = hal.tensor.export %20#0 : tensor<1x2x16xf32> -> !hal.buffer_view
    %22 = hal.tensor.export %20#1 : tensor<1x2xf32> -> !hal.buffer_view
    %23 = hal.tensor.export %20#2 : tensor<1x2xf32> -> !hal.buffer_view
    util.return %21, %22, %23 : !hal.buffer_view, !hal.buffer_view, !hal.buffer_view
  }
  util.func public @main_graph(%arg0: !hal.buffer_view) -> (!hal.buffer_view, !hal.buffer_view, !hal.buffer_view) attributes {iree.abi.stub} {
    %0 = util.null : !hal.fence
    %c-1_i32 = arith.constant -1 : i32
    %c0 = arith.constant 0 : index
    %device_0 = hal.devices.get %c0 : !hal.device
    %fence = hal.fence.create device(%device_0 : !hal.device) flags("None") : !hal.fence
    %1:3 = util.call @main_graph$async(%arg0, %0, %fence) : (!hal.buffer_view, !hal.fence, !hal.fence) -> (!hal.buffer_view, !hal.buffer_view, !hal.buffer_view)
    %status = hal.fence.await until([%fence]) timeout_millis(%c-1_i32) flags("None") : i32
    util.return %1#0, %1#1, %1#2 : !hal.buffer_view, !hal.buffer_view, !hal.buffer_view
  }
}