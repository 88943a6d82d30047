module {
  util.func public @main_graph$async(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: !hal.fence) -> (!hal.buffer_view, !hal.buffer_view, !hal.buffer_view) attributes {inlining_policy = #util.inline.never, iree.abi.model = "coarse-fences", iree.abi.stub} {
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant 0xFF800000 : f32
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %cst_3 = arith.constant dense<[[[[0.000000e+00], [1.000000e+00], [2.000000e+00], [3.000000e+00]]]]> : tensor<1x1x4x1xf32>
    %cst_4 = arith.constant dense<"0x28B6533D160A5B3D2D919CBD7391253C376AB73D77F65BBDB64FAF3D6D30CF3C84A58A3D00D828BD5BB4353DFCB2AEBD3635C8BB1277033D4466EC3CAAE8A43DB1A6C13DE948B33D7E4F843D3A8D8A3D086C4BBC48EF98BD8D5012BDA2FD30BC9CFC54BDC578493D655A0A3D2A617E3C996ABE3C991DAD3DAE8E0F3D46D1ACBD6B0C8FBD52B72D3DE6D9563CBB37403D0FD1C4BD6CDEB5BD19B2713DC91B7C3D574AB2BDE19B153D4FE199BDE73D953D745AF73CF1DBC23DF04EC2BDAAB6BDBD1A3D853D5AF6AE3DF67A713D6D04833D48FCA5BD23A48E3DE10FBABD221AB03C441681BDBC8C1CBD3C948B3C94F71ABD4F7279BC65C9BABD9DCFB9BDA7AC183D7DD426BD12CA6FBD11851BBD091EA1BD73899DBD56D76B3D4351483D8C00523C334D57BD4921033D5FA78D3BFCD68CBDFEA0A93C9C70B33D95D6C1BDB9F6C3BDDCFE493CB465943D2DD46FBD5A87AD3C5A898A3DCB09F33C6097AA3CEA9EC43D8F62803D7BAC5DBD8645083CA65A493D03CCAD3D0112C4BD7F6D553D8BDCE4BC5BF9C0BD09FAAE3CF29256BDA16A5F3C8BE47FBDD14C94BDA1C505BCA96604BD6D84663D62ED073CE6D2993DA5B9933C9C7AFDBC3C7B853D2D4DAC3BE9F3933CFA86FDBCAE0DB539719097BCBF0806BCA1B099BD3B211BBA6F93A3BD1695A9BCCB6B643D2B0889BDABD584BD777AC0BCDA17D8BCF671853CB6DD823CACDD473DC6C187BDA684DEBB15705C3D8075AA3D2A01E6BB5B0E64BD8999E23CD973603DD03C76BD2FB764BD4D352E3DD9ECDCBB9D21BABD034163BDF8D51F3D95AE05BDCE05883D73CA9B3D3B57653CAC54F9BB5738FABC74709FBB8E7B8F3C028896BDFB64BCBC0EECA3BD6CE7713D52007BBDF407B43DCA33CBBCB3CA61BD5F5D3D3DE3076B3C2776883D658A243D20D8BDBDD249793D767194BC8F322EBD794C7A3D73BA8F3DBC35ADBD998E0EBC93D5A13DF4A4183D4606A63D0D1207BD526C59BD2176A93D2149243DC52EBD3D48A124BD14107DBDC8CA38BC5E8EB9BD027E1A3D115B913D213BBD3C29C61BBC806A433DF22D7ABD02C8C03D46F4C3BDFDC7BCBD5545BABC82F9A03D7ADA1D3CEF5D173DEE7390BD88BC0F3D552B30BCCFFA1D3DAE2D8B3DEB522B3DA71B06BC773AC2BB073277BD7A8F0EBD1810803D430C1EBD76C6743DC9491CBDA596B7BCBB35063BE4D7B4BD7BDE7BBADFE81EBCB2A10DBC61949DBC595D9B3D2F6F913D9C9085BD6A16373DD1939ABDDAC4A7BD2CF6F03CA65BB93A27DE37BDDD12BEBDC09518BD4FA4033D4268B6BD1472BFBD6305483C21F88DBDEEA5ACBD19DB17BD79D37DBCD913B3BD9F9683BDFDBDCE3B94D4B9BD5C975DBCEF7E7EBD929D88BD8BE81A3D91AE97BD765895BDFDC4603D8761933C2279B33DD7B3D2BCDE5F3EBD7CE711BC323EFF39214B963DDF4BC4BDD080E0BB03592E3D840B59BD0A4748BD5E793E3D18D4BCBD54C9BA3C6D9198BD2EE9433D7B80A8BD5A51723D468DBABD4AA6A5BD21DEB93ABB499B3DD9C4A8BD1ACF2FBD0915AD3D193184BC0449233D7694BDBDCAE5F7BCE62748BD2224A63D3995233DDFCB8FBDBE2E7E3CC4F590BA78F021BD381561BD46CA02BDBD559B3DF0448DBD76618CBDB632F3BCDE68DB3AF893D63CB13C3D3B15C2BDBC4BFC6EBD3E718DBC56A91EBDB7379F3D28D4BFBD82677BBD5455A0BD0E1090BC0F92993D16BDAC3D338FABBD2F9D88BB7558673D24BC2D3D7E6BA13D40EC2EBBBF6884BDF95D823DD52707BD3F144C3D8642C2BCB08B273DB73FB13DDF3EB73D7458B3BD715B82BD80F622BD92577BBD6E16BD3D393D0BBC4AB982BD1D632FBD30B559BDD5CD203DC1E4ABBD66BFB7BD4B43C2BD92AF293D1DE2423D6ECA74BDB779C33C2679913D3313653CDBC8A6BC66F5E83BC80C29BCB372463DE0CF85BD46DE473D35255E3D50CC6EBD56EBA03DDD8EC13D64611BBDA4CADCBCB56B443D47639ABD6CDD1B3D8FE8B73CD06F783DE62CABBDCBB8A3BDCD04313D01F90D3DD16CB7BD70CB5BBD5550B4BD472F8DBDB8D531BD0415A33D2FE89CBC9E5F623D0F27BB3D0D9F333D0A6BB0BDCE56463D7856163DC6BD983D4065C2BDAA66723D1E4FA13D9058B7BDDFF2243C7F3BA83D6F548FBDFF52013D1B292E3D6699CE3CDAF0C33D225BA13D8113A93D148344BCBF48A53DA8A6B7BD35B054BDE798A8BCA129EABC1008B63DAFE6393D44C07D3D510C863D0F3693BD059936BC1937663C4A06CD3CB3AD4A3D81D41CBD35B1EDBC4CE5A43D928FD3BC67E488BDDC9E853D4072853D592DF7BC94979DBCC76991BD2D92A4BD2037143D6B5F28BDBAE29C3DB0CB9DBD3DEB59BC8629083BE4904A3D717E9F3DB874853D767F2D3D24E834BD7EBC8CBDE44CB0BD97689C3B1B22BF3D1EBA95BCAFBD84BB73358FBD1C02F23C76E0793D194BC2BD"> : tensor<4x12x3x3xf32>
    %cst_5 = arith.constant dense<[-0.0677541867, 0.0712746382, 0.0227826796, -0.00599925639]> : tensor<4xf32>
    %cst_6 = arith.constant dense<"0x8B10F43C8096CFBC7E94EEBDDE791FBE667FE03D6063A2BCA0887DBDE63430BDCB2BBABDCB314ABDB38012BE436FFF3D83618B3D4824ACBDD00069BD8B22993D90CB7CBDD003343D6BF73B3DF6DDD6BD50022B3DD612273CBA0E153EA00077BDFB7D2FBDE80B133EE75D0BBE5649453C0F70243EFE0A99BD779D233E8270173E2AC71E3ECB4882BC08641A3EBEB994BD2BAE69BD781A813D2036103D332BBC3D1630223EC3ABD5BD9B27B53D6665643D9B13B43DD0D9A13D765D7FBD2FE306BE5899083EF3A3C2BD4339DA3DA29522BEB634ECBC5689E73A203CEC3CABB95C3CD01C573DC00598BC2630273D9AE3283E46DCDCBDEB1515BC784B82BD7CBF153EF418123E2BED94BB70A26CBDF8E5D2BDCE3CF43D2B0B3CBC4ABC203E40A6C23DA462153EFBFB063E16D0DDBD6BD1473D73898DBDDE43AB3D808375BCC0646C3CB311ECBD788718BE7389803D4BA41E3D80316D3CEED4E73D36888EBD6655723D48FEBBBDD0720D3D10DA1BBD7B0BEF3DBA3E153E623A143E80ACF53B2B48C93D06852ABE6339C8BD4B04F43C56A9733A5CFC05BEFE1397BDD06B9FBD0F1729BE8036823C56AFE83DE3888A3DC02DA2BD9FB71CBEA0B009BE569B4A3BC8CEEA3D0B3B8ABD1EBCB9BD2316B6BDEB636CBC0C1322BE979A16BEAF00283E90C9A2BDAB41F6BC3BA636BD86EE15BEEBB2F0BCC6F9503DDB998ABDD6C2E8BBABFE50BA46E629BE730DF83D22DC093E13B9E83DC62F60BD465EB23DC4E61FBEF6E128BDFBD70ABD601571BD2B5C8F3DFE879BBD563F9EBC501F45BD2A4520BED678E1BC"> : tensor<4x4x3x3xf32>
    %cst_7 = arith.constant dense<[-0.141246051, 0.0971840247, 0.0890771598, 0.156132013]> : tensor<4xf32>
    %cst_8 = arith.constant dense<[[[[-0.118724212]], [[0.0179789606]], [[0.0692578107]], [[0.352923542]], [[0.324071795]], [[-0.18297784]], [[-0.300839514]], [[-0.318653524]]], [[[-0.170257077]], [[0.297262937]], [[0.118740775]], [[0.341127098]], [[0.262061119]], [[0.00512568885]], [[-0.219123691]], [[0.345245093]]], [[[0.283610344]], [[0.153068453]], [[-0.193133295]], [[0.278522044]], [[0.0321789905]], [[0.233781487]], [[0.147561431]], [[0.187739804]]], [[[-0.310234606]], [[-0.196038693]], [[0.212051243]], [[-0.0736578554]], [[-0.307584286]], [[0.321521193]], [[-0.00764577556]], [[0.285205811]]], [[[-0.276343256]], [[0.121726252]], [[-0.133172497]], [[-0.148780689]], [[-0.0737405494]], [[-0.130866349]], [[0.193733171]], [[-0.0671748295]]], [[[0.26807043]], [[0.0806749239]], [[-0.0546293966]], [[-0.204212219]], [[-0.32373929]], [[-0.103139408]], [[-0.327401608]], [[-0.0655030683]]], [[[0.00577858556]], [[-0.0227843337]], [[-0.173671395]], [[0.245388553]], [[0.199114144]], [[-0.0871074647]], [[-0.13969101]], [[0.222275525]]], [[[0.307600051]], [[-0.323727101]], [[-0.0763884634]], [[-0.0328105204]], [[-0.128007859]], [[0.301831752]], [[-0.0522238649]], [[0.299759716]]], [[[0.00174782972]], [[-0.0383503847]], [[-0.206228271]], [[-0.11755877]], [[0.113925375]], [[0.156389922]], [[-0.0125794858]], [[0.336880803]]], [[[-0.244705901]], [[0.135557115]], [[0.318436921]], [[-6.147670e-02]], [[0.28068924]], [[0.00582810817]], [[-0.26475665]], [[-0.193965182]]], [[[0.131598055]], [[-0.152999848]], [[0.0850334987]], [[0.347986788]], [[0.120095164]], [[-0.0330889858]], [[0.0883724167]], [[-0.203697577]]]]> : tensor<11x8x1x1xf32>
    %cst_9 = arith.constant dense<[-0.297074318, -0.265765935, -0.296667546, 0.0725560486, 0.0688662603, -0.15024887, -0.345828444, 0.191521555, -0.200609475, -0.0590249337, -0.296448112]> : tensor<11xf32>
    %cst_10 = arith.constant dense<2.500000e-01> : tensor<4x1x1xf32>
    %cst_11 = arith.constant 2.000000e+01 : f32
    %cst_12 = arith.constant 2.000000e+00 : f32
    %cst_13 = arith.constant 3.000000e+00 : f32
    %0 = hal.tensor.import wait(%arg1) => %arg0 : !hal.buffer_view -> tensor<1x3x16x16xf32>
    %extracted_slice = tensor.extract_slice %0[0, 0, 0, 0] [1, 3, 8, 16] [1, 1, 2, 1] : tensor<1x3x16x16xf32> to tensor<1x3x8x16xf32>
    %extracted_slice_14 = tensor.extract_slice %extracted_slice[0, 0, 0, 0] [1, 3, 8, 8] [1, 1, 1, 2] : tensor<1x3x8x16xf32> to tensor<1x3x8x8xf32>
    %extracted_slice_15 = tensor.extract_slice %0[0, 0, 1, 0] [1, 3, 8, 16] [1, 1, 2, 1] : tensor<1x3x16x16xf32> to tensor<1x3x8x16xf32>
    %extracted_slice_16 = tensor.extract_slice %extracted_slice_15[0, 0, 0, 0] [1, 3, 8, 8] [1, 1, 1, 2] : tensor<1x3x8x16xf32> to tensor<1x3x8x8xf32>
    %extracted_slice_17 = tensor.extract_slice %extracted_slice[0, 0, 0, 1] [1, 3, 8, 8] [1, 1, 1, 2] : tensor<1x3x8x16xf32> to tensor<1x3x8x8xf32>
    %extracted_slice_18 = tensor.extract_slice %extracted_slice_15[0, 0, 0, 1] [1, 3, 8, 8] [1, 1, 1, 2] : tensor<1x3x8x16xf32> to tensor<1x3x8x8xf32>
    %concat = tensor.concat dim(1) %extracted_slice_14, %extracted_slice_16, %extracted_slice_17, %extracted_slice_18 : (tensor<1x3x8x8xf32>, tensor<1x3x8x8xf32>, tensor<1x3x8x8xf32>, tensor<1x3x8x8xf32>) -> tensor<1x12x8x8xf32>
    %padded = tensor.pad %concat low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg3: index, %arg4: index, %arg5: index, %arg6: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x12x8x8xf32> to tensor<1x12x10x10xf32>
    %1 = tensor.empty() : tensor<1x4x8x8xf32>
    %broadcasted = linalg.broadcast ins(%cst_5 : tensor<4xf32>) outs(%1 : tensor<1x4x8x8xf32>) dimensions = [0, 2, 3] 
    %2 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_4 : tensor<1x12x10x10xf32>, tensor<4x12x3x3xf32>) outs(%broadcasted : tensor<1x4x8x8xf32>) -> tensor<1x4x8x8xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2 : tensor<1x4x8x8xf32>) outs(%1 : tensor<1x4x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.negf %in : f32
      %60 = math.exp %59 : f32
      %61 = arith.addf %60, %cst_1 : f32
      %62 = arith.divf %cst_1, %61 : f32
      linalg.yield %62 : f32
    } -> tensor<1x4x8x8xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %3 : tensor<1x4x8x8xf32>, tensor<1x4x8x8xf32>) outs(%1 : tensor<1x4x8x8xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.mulf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x8x8xf32>
    %padded_19 = tensor.pad %4 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg3: index, %arg4: index, %arg5: index, %arg6: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x4x8x8xf32> to tensor<1x4x10x10xf32>
    %5 = tensor.empty() : tensor<1x4x4x4xf32>
    %broadcasted_20 = linalg.broadcast ins(%cst_7 : tensor<4xf32>) outs(%5 : tensor<1x4x4x4xf32>) dimensions = [0, 2, 3] 
    %6 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_19, %cst_6 : tensor<1x4x10x10xf32>, tensor<4x4x3x3xf32>) outs(%broadcasted_20 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.absf %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.negf %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.exp %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %10 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.log1p %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %11 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.cmpf ugt, %in, %cst_0 : f32
      %60 = arith.select %59, %in, %cst_0 : f32
      linalg.yield %60 : f32
    } -> tensor<1x4x4x4xf32>
    %12 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11, %10 : tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.addf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %13 = tensor.empty() : tensor<1x4x4x4xi1>
    %14 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6 : tensor<1x4x4x4xf32>) outs(%13 : tensor<1x4x4x4xi1>) {
    ^bb0(%in: f32, %out: i1):
      %59 = arith.cmpf ogt, %in, %cst_11 : f32
      linalg.yield %59 : i1
    } -> tensor<1x4x4x4xi1>
    %15 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14, %6, %12 : tensor<1x4x4x4xi1>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: i1, %in_27: f32, %in_28: f32, %out: f32):
      %59 = arith.select %in, %in_27, %in_28 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %16 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.tanh %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %17 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %16 : tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.mulf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %18 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17, %cst_10 : tensor<1x4x4x4xf32>, tensor<4x1x1xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.mulf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %19 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17 : tensor<1x4x4x4xf32>) outs(%13 : tensor<1x4x4x4xi1>) {
    ^bb0(%in: f32, %out: i1):
      %59 = arith.cmpf olt, %in, %cst_2 : f32
      linalg.yield %59 : i1
    } -> tensor<1x4x4x4xi1>
    %20 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %18, %17 : tensor<1x4x4x4xi1>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) outs(%5 : tensor<1x4x4x4xf32>) {
    ^bb0(%in: i1, %in_27: f32, %in_28: f32, %out: f32):
      %59 = arith.select %in, %in_27, %in_28 : f32
      linalg.yield %59 : f32
    } -> tensor<1x4x4x4xf32>
    %padded_21 = tensor.pad %20 low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%arg3: index, %arg4: index, %arg5: index, %arg6: index):
      tensor.yield %cst : f32
    } : tensor<1x4x4x4xf32> to tensor<1x4x8x8xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%5 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %22 = tensor.empty() : tensor<5x5xf32>
    %23 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_21, %22 : tensor<1x4x8x8xf32>, tensor<5x5xf32>) outs(%21 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    %24 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%1 : tensor<1x4x8x8xf32>) {
    ^bb0(%out: f32):
      %59 = linalg.index 1 : index
      %60 = linalg.index 2 : index
      %61 = linalg.index 3 : index
      %62 = arith.index_cast %60 : index to i64
      %63 = arith.sitofp %62 : i64 to f32
      %64 = arith.divf %63, %cst_12 : f32
      %65 = math.floor %64 : f32
      %66 = arith.maximumf %65, %cst_0 : f32
      %67 = arith.minimumf %66, %cst_13 : f32
      %68 = arith.fptosi %67 : f32 to i64
      %69 = arith.index_cast %68 : i64 to index
      %70 = arith.index_cast %61 : index to i64
      %71 = arith.sitofp %70 : i64 to f32
      %72 = arith.divf %71, %cst_12 : f32
      %73 = math.floor %72 : f32
      %74 = arith.maximumf %73, %cst_0 : f32
      %75 = arith.minimumf %74, %cst_13 : f32
      %76 = arith.fptosi %75 : f32 to i64
      %77 = arith.index_cast %76 : i64 to index
      %extracted = tensor.extract %23[%c0, %59, %69, %77] : tensor<1x4x4x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x4x8x8xf32>
    %concat_22 = tensor.concat dim(1) %4, %24 : (tensor<1x4x8x8xf32>, tensor<1x4x8x8xf32>) -> tensor<1x8x8x8xf32>
    %25 = tensor.empty() : tensor<1x11x8x8xf32>
    %broadcasted_23 = linalg.broadcast ins(%cst_9 : tensor<11xf32>) outs(%25 : tensor<1x11x8x8xf32>) dimensions = [0, 2, 3] 
    %26 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%concat_22, %cst_8 : tensor<1x8x8x8xf32>, tensor<11x8x1x1xf32>) outs(%broadcasted_23 : tensor<1x11x8x8xf32>) -> tensor<1x11x8x8xf32>
    %collapsed = tensor.collapse_shape %26 [[0], [1], [2, 3]] : tensor<1x11x8x8xf32> into tensor<1x11x64xf32>
    %extracted_slice_24 = tensor.extract_slice %collapsed[0, 0, 0] [1, 8, 64] [1, 1, 1] : tensor<1x11x64xf32> to tensor<1x8x64xf32>
    %extracted_slice_25 = tensor.extract_slice %collapsed[0, 8, 0] [1, 3, 64] [1, 1, 1] : tensor<1x11x64xf32> to tensor<1x3x64xf32>
    %expanded = tensor.expand_shape %extracted_slice_24 [[0], [1, 2], [3]] output_shape [1, 2, 4, 64] : tensor<1x8x64xf32> into tensor<1x2x4x64xf32>
    %27 = tensor.empty() : tensor<1x2x64xi64>
    %28 = linalg.fill ins(%c0_i64 : i64) outs(%27 : tensor<1x2x64xi64>) -> tensor<1x2x64xi64>
    %29 = tensor.empty() : tensor<1x2x64xf32>
    %30 = linalg.fill ins(%cst : f32) outs(%29 : tensor<1x2x64xf32>) -> tensor<1x2x64xf32>
    %31:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>], iterator_types = ["parallel", "parallel", "reduction", "parallel"]} ins(%expanded : tensor<1x2x4x64xf32>) outs(%30, %28 : tensor<1x2x64xf32>, tensor<1x2x64xi64>) {
    ^bb0(%in: f32, %out: f32, %out_27: i64):
      %59 = linalg.index 2 : index
      %60 = arith.index_cast %59 : index to i64
      %61 = arith.maximumf %in, %out : f32
      %62 = arith.cmpf ogt, %in, %out : f32
      %63 = arith.select %62, %60, %out_27 : i64
      linalg.yield %61, %63 : f32, i64
    } -> (tensor<1x2x64xf32>, tensor<1x2x64xi64>)
    %expanded_26 = tensor.expand_shape %31#0 [[0], [1, 2], [3]] output_shape [1, 2, 1, 64] : tensor<1x2x64xf32> into tensor<1x2x1x64xf32>
    %32 = tensor.empty() : tensor<1x2x4x64xf32>
    %33 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded_26 : tensor<1x2x4x64xf32>, tensor<1x2x1x64xf32>) outs(%32 : tensor<1x2x4x64xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.subf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x4x64xf32>
    %34 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33 : tensor<1x2x4x64xf32>) outs(%32 : tensor<1x2x4x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.exp %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x4x64xf32>
    %35 = tensor.empty() : tensor<1x2x1x64xf32>
    %36 = linalg.fill ins(%cst_0 : f32) outs(%35 : tensor<1x2x1x64xf32>) -> tensor<1x2x1x64xf32>
    %37 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>], iterator_types = ["parallel", "parallel", "reduction", "parallel"]} ins(%34 : tensor<1x2x4x64xf32>) outs(%36 : tensor<1x2x1x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.addf %in, %out : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x1x64xf32>
    %38 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34, %37 : tensor<1x2x4x64xf32>, tensor<1x2x1x64xf32>) outs(%32 : tensor<1x2x4x64xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.divf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x4x64xf32>
    %39 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, 0)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%38, %cst_3 : tensor<1x2x4x64xf32>, tensor<1x1x4x1xf32>) outs(%32 : tensor<1x2x4x64xf32>) {
    ^bb0(%in: f32, %in_27: f32, %out: f32):
      %59 = arith.mulf %in, %in_27 : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x4x64xf32>
    %40 = linalg.fill ins(%cst_0 : f32) outs(%29 : tensor<1x2x64xf32>) -> tensor<1x2x64xf32>
    %41 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>], iterator_types = ["parallel", "parallel", "reduction", "parallel"]} ins(%39 : tensor<1x2x4x64xf32>) outs(%40 : tensor<1x2x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.addf %in, %out : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x64xf32>
    %42 = tensor.empty() : tensor<1x3x64xf32>
    %43 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_25 : tensor<1x3x64xf32>) outs(%42 : tensor<1x3x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = arith.negf %in : f32
      %60 = math.exp %59 : f32
      %61 = arith.addf %60, %cst_1 : f32
      %62 = arith.divf %cst_1, %61 : f32
      linalg.yield %62 : f32
    } -> tensor<1x3x64xf32>
    %44 = tensor.empty() : tensor<1x64xi64>
    %45 = linalg.fill ins(%c0_i64 : i64) outs(%44 : tensor<1x64xi64>) -> tensor<1x64xi64>
    %46 = tensor.empty() : tensor<1x64xf32>
    %47 = linalg.fill ins(%cst : f32) outs(%46 : tensor<1x64xf32>) -> tensor<1x64xf32>
    %48:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d2)>], iterator_types = ["parallel", "reduction", "parallel"]} ins(%43 : tensor<1x3x64xf32>) outs(%47, %45 : tensor<1x64xf32>, tensor<1x64xi64>) {
    ^bb0(%in: f32, %out: f32, %out_27: i64):
      %59 = linalg.index 1 : index
      %60 = arith.index_cast %59 : index to i64
      %61 = arith.maximumf %in, %out : f32
      %62 = arith.cmpf ogt, %in, %out : f32
      %63 = arith.select %62, %60, %out_27 : i64
      linalg.yield %61, %63 : f32, i64
    } -> (tensor<1x64xf32>, tensor<1x64xi64>)
    %49 = tensor.empty() : tensor<1x64xi32>
    %50 = linalg.fill ins(%c0_i32 : i32) outs(%49 : tensor<1x64xi32>) -> tensor<1x64xi32>
    %51:2 = iree_linalg_ext.arg_compare dimension(1) ins(%43 : tensor<1x3x64xf32>) outs(%47, %50 : tensor<1x64xf32>, tensor<1x64xi32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %59 = arith.cmpf ogt, %arg3, %arg4 : f32
      iree_linalg_ext.yield %59 : i1
    } -> tensor<1x64xf32>, tensor<1x64xi32>
    %52 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%51#1 : tensor<1x64xi32>) outs(%44 : tensor<1x64xi64>) {
    ^bb0(%in: i32, %out: i64):
      %59 = arith.extsi %in : i32 to i64
      linalg.yield %59 : i64
    } -> tensor<1x64xi64>
    %53 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%41 : tensor<1x2x64xf32>) outs(%29 : tensor<1x2x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.exp %in : f32
      linalg.yield %59 : f32
    } -> tensor<1x2x64xf32>
    %54 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%53 : tensor<1x2x64xf32>) outs(%29 : tensor<1x2x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %59 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %59 : f32
    } -> tensor<1x2x64xf32>
    %55:3 = hal.tensor.barrier join(%54, %48#0, %52 : tensor<1x2x64xf32>, tensor<1x64xf32>, tensor<1x64xi64>) => %arg2 : !hal.fence
    %56 = hal.tensor.export %55#0 : tensor<1x2x64xf32> -> !hal.buffer_view
    %57 = hal.tensor.export %55#1 : tensor<1x64xf32> -> !hal.buffer_view
    %58 = hal.tensor.export %55#2 : tensor<1x64xi64> -> !hal.buffer_view
    util.return %56, %57, %58 : !hal.buffer_view, !hal.buffer_view, !hal.buffer_view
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