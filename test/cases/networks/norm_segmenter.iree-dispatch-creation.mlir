module attributes {stream.affinity.default = #hal.device.affinity<@__device_0>} {
  util.global private @__device_0 = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "generic", cpu_features = "", data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", iree.encoding.resolver = #iree_cpu.cpu_encoding_resolver<>, max_stack_allocation_size = 32768 : i64, native_vector_size = 16 : i64, target_triple = "x86_64-unknown-unknown-eabi-elf"}>]> : !hal.device
  util.global private @__hoisted_tensor_4x8x3x3xf32 {stream.affinity.default = #hal.device.affinity<@__device_0>} = dense<"0x6ED1B73D20A21C3D061A453D708AC8BD582203BE00CBABBD20FEB4BC6CD1133E331AA53D677511BE3049E6BD6317F5BDFB0ED93D36D888BC2097A43C1B68EE3D702E5B3D1B2FF5BDB755123EAB9258BBA09C8ABC509069BD56B1813C40C3923D4BEBDCBDFB2445BDC061B2BD4A84173EA2820FBE933905BE700E8ABDC05EC3BD0EE9ED3D08DFA9BD568297BB566BACBCA67BFE3D6853D63D83E40A3EBE97B23DC60040BDC07638BC8B92E0BDDBE6843DEBD735BC389D0DBE2089EE3C037B9BBD80339FBBEEA6FA3D206733BDDBF58CBD84DA29BE28388A3D43A6B33D6871C1BD0071CEBC96D7E6BD6B8E76BCD61F253D7662B43C0B018DBD86ED34BD180B293E9B16F03D67552ABEB6F9FCBC160A4A3D20ABBBBCF86098BDF08E85BD5EDC273ED677D5BCD882DA3D0E32B1BD96E828BE9FAE253E8B83373D040D18BE7663AF3DCBDFCABC7EC1E13D3BC13ABD430194BDE0090E3ED64AB83B8016183DB3C69ABDABBE8D3B801BD2BD131C263EABC82B3D10BA2A3D5623BABCCB83823D18CE833DF6317A3D2C6303BE3059183E200A873CB0012ABE7845193EDFD402BE9B97363D6B0D7A3DD69A45BDEB7EBCBCBFC903BE24FF11BE24210A3EFE43923DDEBCDFBD5630393DE0F410BE60ADA13CAB5B72BD6F8618BED6D7073D5233253E1359ACBDA8A401BE4E9DD03D0B638FBC00D934BCE6103D3DB6BD34BD00D212BE281DD5BDABC31EBC48C728BEC64DFD3D102512BEF6F2873D2714083ED82AE2BDC3C2C63D50352DBDC801EBBDDC2915BE6AEF07BE6BF955BCA00F3A3D7700273E6636AC3D965DD03C8B96F43C2E56BD3D4796003E66594FBD80E7D53BD60B373C433CD03D0BF2B5BD33EBE03D08C5B5BDB0C9823D7B3F9F3D30BE21BD0040EFBA209287BD3765233E869D2CBDE88E0E3EDB01DE3D7F0F01BE732CD03D9608063D1692A5BD56A6E5BD188781BD5A9223BE9639F53C0B73D63D9EC3FD3D001E71BD60DAB13CC318103E7B9BE83D9B331EBD6B2164BC562CF53CD6460ABC78CBA9BDD6CAE5BDFBCF13BEBB5B233ED640E1BD40449F3D43020F3EFEA7C63D6B4DAEBCCBE1773D962CDFBCF02D8EBD1626E4BC4057CD3D53CEB03D0010DDBCD338D1BD20E847BDE77A153EE6ECCD3D40A80D3EAA2906BE5BBAF63D9B7FA5BDF646873C6BA886BCA7FB013EF767083EAFC9243ED6D693BB561FDFBD00271ABB2B1DD4BB23D48CBDDB819D3D26D0E9BDF4941F3E2067A5BD60DA953D809695BCF3038CBD70A7D43D4B80B03D10BC8EBD0EC4DE3DD6E8EE3CF016A63DFA69273EAB8CED3D00545CBB90A12CBD40832DBCC731083EA7510EBE837EE4BDD3F784BDFB3F9EBDD637123D9E3BAFBDAB4DEE3CE03EA8BD2B50C0BBD885F63D23EAB6BDEF7E10BEA08706BD2010943C3B1D183ED63FE63B96B73ABD8E9103BE16A0293D363BC63C66DEAA3D1367033ECF7C013E409A9DBC14C421BEB65748BDA6D8433D788088BD3B4F21BDA086603D4078093DE01DB33C221B023E0E78A7BD182D0BBED090FCBD809D093EA80B0CBE8BE3EA3CA072D2BC2B1CA8BC5BC5A9BDDFEB0D3E1BC5E2BD409DE23CFCCD0F3E7678E6BDC0E51B3C3F05123E23558ABDB61263BD369ABA3DABB6413B"> : tensor<4x8x3x3xf32>
  util.func public @main_graph$async(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: !hal.fence) -> (!hal.buffer_view, !hal.buffer_view) attributes {inlining_policy = #util.inline.never, iree.abi.model = "coarse-fences", iree.abi.stub} {
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant dense<"0xA6641EBE37A30C3E4B3A99BD2B27F0BD409793BC48FEE5BDB04DB2BDE303AE3DC32200BE5EF8A03DD6E9F83D0000C4B98390973D6833BFBDB716053EEECA253E063A223D40861B3E148029BE2BEA95BC20A4073D5B5714BE881AA63D4B1682BD9BE876BDCE6807BE0B8B8B3D065DF8BDA0DD10BD88A1973D3392003E405E1A3DF0A97EBDDB7794BDA395BF3D2052FD3CFBAA0F3E968A803D6C7C093E528609BE2734093EB8D39CBD46BD36BDABC0823A900500BD1009073D9E14183E0EF1CBBD6BEF523D602A09BEE060D63CDF980C3EC627E63D0E27123EA3C5B83DEBEB61BCF03D323DB3A08EBDA3DD103E40E8AA3D26D4F9BD6B91133E561522BBABC4F2BBF6D53ABD701D34BDC0AB083CA8A2A6BD5CC11EBEA6D2AFBD4BD907BDC4E0003E8B1AFB3DBB82CCBD56B3D1BB600745BD439AB6BD2017F0BC66DE6CBDD8C9BE3DBB47A9BD760FD23C8B9EC0BD501055BD565A063EA892A7BD563224BCB8FE223E8BA7693D00BDADBD06F0CCBDC0646FBDCBC655BDB09C943D16C617BD57F00F3E8848BBBDF07855BDA68B783DC24D083E3042233E4B88DA3C8033E63BF0ED98BD18DCC03D83DAC5BDA06F33BD84A40EBEBA1124BEF6C9BE3D8083393C180D083E03CE073EA31DB33D8399883DF02931BD4049B53DDE22A43D00536C3DD6A69DBB80F0CB3C56D9413ADEB6F7BD2B791E3DFBEDFABD8B9DA53DA35ECBBD50FE5EBDE0E0A1BD88B5063E905FF0BD1B4AAE3D6330AB3D1B59F13D800B2B3DD313BA3D7AE9063E1678063D661E683D387305BE901C37BD4098773CEB6BA53CDB2F71BD363029BED68831BD28AD823DBFF4123EF31D1ABEDEF6A23DEFF021BE773523BE16C2D5BD7656B4BC26AA3E3D3ECB01BE0A7D033EA6551A3E0002283C80EB0A3EE0869ABD980787BD8030B0BC002F953C061CEEBDC2A808BE8BD6863DC0D4443D38F5263E802A8BBDC013713DBBBD89BDC07FA83D004417BC7B08FD3D56A2BD3DD30D0E3EE068AF3D802ECD3B6A13133E367EC8BD6FF8203EF4C5263E4A08233EA6719FBDB8DBB4BDC0C32C3CB694543DD838AB3D3ED28A3D2452113E10092BBD00F75FBD7BD4643DA03C3E3DF31BC7BDB60F843C229401BEFB4548BDD3F685BD839A153E30A119BE2088C9BDFF0427BE162C2C3D3A5C03BED6DE5C3D0B18EDBDD0A6DABDFE60AEBDEBE4CC3C84D21C3E96DD1F3E164D4EBCDF2A27BE3B8961BDFE1582BD463311BD686B823D58C5AB3DAE56973D2604433D682E8ABD56BDE7BA36C3AD3C8B59AEBD804674BCE06EAABC803F21BEC865E73DE0098ABCD38813BEE706073EA0A9B7BDABB1713D9640293EABD1FC3BDB67443D1E9F873D04FD003E2B7551BD2313C0BD80B155BC5678053EABC96A3C8B29ED3DAB6AA2BAB674513D2BE7BD3BD640943BE46822BEE03315BE2B00633CF8EFA83DA34AE53D80F6EC3B20E18F3D1EC28E3D125413BE300116BE635304BE56CA3B3BA8D4D7BD56765ABDEB45CCBCDB2C853D4B481E3DC7521E3E94F0193E83C1D9BD00A409BAB676E13CE3FD143EA09253BD0E2586BD4038D8BDE883FB3D9B6741BD06AD7FBD13DEE63D900A1D3ED625E6BBA39BF0BD820E0B3EAB7969BD7E4B9DBD2BF7EFBDC028A4BD"> : tensor<8x4x3x3xf32>
    %cst_0 = arith.constant dense<"0x275BDEBD226BA43D499D37BEC5C0E0BD9EBF133E1122CABDD505A4BDBD535DBD517AA83D6E4501BED1129E3C89F7A03DD2E464BCF2880E3D625516BE8130B23D084D933D0BC0C5BC4FF322BE3EA59D3D7C98003E2AE009BDA1C5B93D3C17923D6FA49DBDB1E35ABC822B443ECF2C6E3AA3E31CBE4FF365BCA614C43DE9A780BD4A67CEBD5157223EE680D03D24EC05BDB016213C87BDA6BCAD02373D911EE03BAE81EEBD130C123DEFEFA43BF1DB4B3C7E3396BD59F9493DE75B1FBE41A26B3DA694D53D2581ADBC491519BE966437BA223B8F39D14E2ABEC9620BBED246363E2F5F133EAF6EDA3D6C85083E7BBA973DF9D0DD3DE385023EAF2538BD166AC8BCEF840C3E125991B8E63A00BE97CE18BE7B6EDC3D6A3C233ECF0B193E1E2F033D6708083E7DEF34BE18FB0DBE2DA03DBE94C61E3EB23FE4BA8E7CB5BD9F5D853DEB8993BD2AC7FCBDAE04983D1255103DEA1F0DBE42CD01BE9CCCB83DBCD8153EA857803C31F8C5BDAD51BE3DC47A093D9D872CBE446BFFBD07892C3DE4E1F33D913E7DBD2E94BE3D3518F4BDF4943C3E976B0C3E54A6133D5559AF3DC538893D6194E8BD5BF5DBBAB133523DCDEC31BD"> : tensor<4x3x3x3xf32>
    %cst_1 = arith.constant 0.000000e+00 : f32
    %__hoisted_tensor_4x8x3x3xf32 = util.global.load immutable @__hoisted_tensor_4x8x3x3xf32 : tensor<4x8x3x3xf32>
    %0 = hal.tensor.import wait(%arg1) => %arg0 : !hal.buffer_view -> tensor<1x3x8x8xf32>
    %1 = flow.tensor.splat %cst_1 : tensor<1x3x10x10xf32>
    %2 = flow.dispatch.workgroups(%0, %1) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %1 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 1, 1], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 0, 0], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : tensor<3xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %3 = flow.dispatch.workgroups(%0, %2) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %2 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 1, 6], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 0, 9], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : tensor<3xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %4 = flow.dispatch.workgroups(%0, %3) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %3 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 1, 0], sizes = [1, 3, 1, 8], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3x8xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 0, 1], sizes = [1, 3, 1, 8], strides = [1, 1, 1, 1] : tensor<3x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %5 = flow.dispatch.workgroups(%0, %4) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %4 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 6, 1], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 9, 0], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : tensor<3xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %6 = flow.dispatch.workgroups(%0, %5) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %5 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 6, 6], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 9, 9], sizes = [1, 3, 1, 1], strides = [1, 1, 1, 1] : tensor<3xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %7 = flow.dispatch.workgroups(%0, %6) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %6 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 6, 0], sizes = [1, 3, 1, 8], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3x8xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 9, 1], sizes = [1, 3, 1, 8], strides = [1, 1, 1, 1] : tensor<3x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %8 = flow.dispatch.workgroups(%0, %7) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %7 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0, 1], sizes = [1, 3, 8, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3x8xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 1, 0], sizes = [1, 3, 8, 1], strides = [1, 1, 1, 1] : tensor<3x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %9 = flow.dispatch.workgroups(%0, %8) : (tensor<1x3x8x8xf32>, tensor<1x3x10x10xf32>) -> %8 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0, 6], sizes = [1, 3, 8, 1], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<3x8xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 1, 9], sizes = [1, 3, 8, 1], strides = [1, 1, 1, 1] : tensor<3x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %10 = flow.tensor.reshape %0 : tensor<1x3x8x8xf32> -> tensor<3x8x8xf32>
    %11 = flow.dispatch.workgroups(%10, %9) : (tensor<3x8x8xf32>, tensor<1x3x10x10xf32>) -> %9 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [3, 8, 8], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x8x8xf32>> -> tensor<3x8x8xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 1, 1], sizes = [1, 3, 8, 8], strides = [1, 1, 1, 1] : tensor<3x8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x3x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %12 = flow.tensor.reshape %11 : tensor<1x3x10x10xf32> -> tensor<3x10x10xf32>
    %13 = flow.tensor.splat %cst_1 : tensor<4x8x8xf32>
    %14 = flow.dispatch.workgroups(%12, %cst_0) : (tensor<3x10x10xf32>, tensor<4x3x3x3xf32>) -> tensor<4x8x8xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x10x10xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x3x3x3xf32>>, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x8x8xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant dense<[0.184549123, -0.0742157698, -0.171871334, -0.0916208922]> : tensor<4xf32>
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [3, 10, 10], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x10x10xf32>> -> tensor<3x10x10xf32>
      %56 = iree_tensor_ext.dispatch.tensor.load %arg4, offsets = [0, 0, 0, 0], sizes = [4, 3, 3, 3], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x3x3x3xf32>> -> tensor<4x3x3x3xf32>
      %57 = tensor.empty() : tensor<4x8x8xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%57 : tensor<4x8x8xf32>) -> tensor<4x8x8xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%55, %56 : tensor<3x10x10xf32>, tensor<4x3x3x3xf32>) outs(%58 : tensor<4x8x8xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.mulf %in, %in_4 : f32
        %62 = arith.addf %out, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<4x8x8xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %cst_3 : tensor<4x8x8xf32>, tensor<4xf32>) outs(%57 : tensor<4x8x8xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.addf %in, %in_4 : f32
        linalg.yield %61 : f32
      } -> tensor<4x8x8xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg5, offsets = [0, 0, 0], sizes = [4, 8, 8], strides = [1, 1, 1] : tensor<4x8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x8x8xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %15 = flow.tensor.reshape %14 : tensor<4x8x8xf32> -> tensor<4x64xf32>
    %16 = flow.dispatch.workgroups(%15) : (tensor<4x64xf32>) -> tensor<4x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x64xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 6.400000e+01 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>> -> tensor<4x64xf32>
      %56 = tensor.empty() : tensor<4xf32>
      %57 = linalg.fill ins(%cst_2 : f32) outs(%56 : tensor<4xf32>) -> tensor<4xf32>
      %58 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<4x64xf32>) outs(%57 : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.addf %in, %out : f32
        linalg.yield %61 : f32
      } -> tensor<4xf32>
      %59 = tensor.empty() : tensor<4x64xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %58 : tensor<4x64xf32>, tensor<4xf32>) outs(%59 : tensor<4x64xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.divf %in_4, %cst_3 : f32
        %62 = arith.subf %in, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<4x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [4, 64], strides = [1, 1] : tensor<4x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %17 = flow.dispatch.workgroups(%16) : (tensor<4x64xf32>) -> tensor<4x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x64xf32>>) {
      %cst_2 = arith.constant 6.400000e+01 : f32
      %cst_3 = arith.constant 9.99999974E-6 : f32
      %cst_4 = arith.constant 0.000000e+00 : f32
      %cst_5 = arith.constant 0.00999999977 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [4, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>> -> tensor<4x64xf32>
      %56 = tensor.empty() : tensor<4xf32>
      %57 = linalg.fill ins(%cst_4 : f32) outs(%56 : tensor<4xf32>) -> tensor<4xf32>
      %58 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<4x64xf32>) outs(%57 : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.mulf %in, %in : f32
        %62 = arith.addf %61, %out : f32
        linalg.yield %62 : f32
      } -> tensor<4xf32>
      %59 = tensor.empty() : tensor<4x64xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %58 : tensor<4x64xf32>, tensor<4xf32>) outs(%59 : tensor<4x64xf32>) {
      ^bb0(%in: f32, %in_6: f32, %out: f32):
        %61 = arith.divf %in_6, %cst_2 : f32
        %62 = arith.addf %61, %cst_3 : f32
        %63 = math.rsqrt %62 : f32
        %64 = arith.mulf %in, %63 : f32
        %65 = arith.addf %64, %cst_4 : f32
        %66 = arith.cmpf olt, %cst_4, %65 : f32
        %67 = arith.select %66, %cst_4, %65 : f32
        %68 = arith.mulf %67, %cst_5 : f32
        %69 = arith.cmpf ogt, %cst_4, %65 : f32
        %70 = arith.select %69, %cst_4, %65 : f32
        %71 = arith.addf %70, %68 : f32
        linalg.yield %71 : f32
      } -> tensor<4x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [4, 64], strides = [1, 1] : tensor<4x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %18 = flow.tensor.reshape %17 : tensor<4x64xf32> -> tensor<4x8x8xf32>
    %19 = flow.dispatch.workgroups(%18, %13) : (tensor<4x8x8xf32>, tensor<4x8x8xf32>) -> %13 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x8x8xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 4.000000e+00 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [4, 8, 8], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>> -> tensor<4x8x8xf32>
      %56 = tensor.empty() : tensor<4x4x4xf32>
      %57 = tensor.empty() : tensor<2x2xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%56 : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3, d2 * 2 + d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%55, %57 : tensor<4x8x8xf32>, tensor<2x2xf32>) outs(%58 : tensor<4x4x4xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.addf %out, %in : f32
        linalg.yield %61 : f32
      } -> tensor<4x4x4xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59 : tensor<4x4x4xf32>) outs(%56 : tensor<4x4x4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.divf %in, %cst_3 : f32
        linalg.yield %61 : f32
      } -> tensor<4x4x4xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 2, 2], sizes = [4, 4, 4], strides = [1, 1, 1] : tensor<4x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4x8x8xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %20 = flow.dispatch.workgroups(%19, %cst) : (tensor<4x8x8xf32>, tensor<8x4x3x3xf32>) -> tensor<8x4x4xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x3x3xf32>>, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x4x4xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant dense<[-0.130527526, -0.0962023735, -0.151826352, -0.0335921273, 0.0670125335, -0.126520917, -2.32756138E-4, -0.0614602976]> : tensor<8xf32>
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [4, 8, 8], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>> -> tensor<4x8x8xf32>
      %56 = iree_tensor_ext.dispatch.tensor.load %arg4, offsets = [0, 0, 0, 0], sizes = [8, 4, 3, 3], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x3x3xf32>> -> tensor<8x4x3x3xf32>
      %57 = tensor.empty() : tensor<8x4x4xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%57 : tensor<8x4x4xf32>) -> tensor<8x4x4xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 + d4 * 2, d2 + d5 * 2)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%55, %56 : tensor<4x8x8xf32>, tensor<8x4x3x3xf32>) outs(%58 : tensor<8x4x4xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.mulf %in, %in_4 : f32
        %62 = arith.addf %out, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<8x4x4xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %cst_3 : tensor<8x4x4xf32>, tensor<8xf32>) outs(%57 : tensor<8x4x4xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.addf %in, %in_4 : f32
        linalg.yield %61 : f32
      } -> tensor<8x4x4xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg5, offsets = [0, 0, 0], sizes = [8, 4, 4], strides = [1, 1, 1] : tensor<8x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x4x4xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %21 = flow.tensor.reshape %20 : tensor<8x4x4xf32> -> tensor<2x64xf32>
    %22 = flow.dispatch.workgroups(%21) : (tensor<2x64xf32>) -> tensor<2x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x64xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 6.400000e+01 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [2, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x64xf32>> -> tensor<2x64xf32>
      %56 = tensor.empty() : tensor<2x64xf32>
      %57 = tensor.empty() : tensor<2xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%57 : tensor<2xf32>) -> tensor<2xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<2x64xf32>) outs(%58 : tensor<2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.addf %in, %out : f32
        linalg.yield %61 : f32
      } -> tensor<2xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %59 : tensor<2x64xf32>, tensor<2xf32>) outs(%56 : tensor<2x64xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.divf %in_4, %cst_3 : f32
        %62 = arith.subf %in, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<2x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [2, 64], strides = [1, 1] : tensor<2x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %23 = flow.dispatch.workgroups(%22) : (tensor<2x64xf32>) -> tensor<2x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x64xf32>>) {
      %cst_2 = arith.constant 6.400000e+01 : f32
      %cst_3 = arith.constant 9.99999974E-6 : f32
      %cst_4 = arith.constant 0.000000e+00 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [2, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x64xf32>> -> tensor<2x64xf32>
      %56 = tensor.empty() : tensor<2x64xf32>
      %57 = tensor.empty() : tensor<2xf32>
      %58 = linalg.fill ins(%cst_4 : f32) outs(%57 : tensor<2xf32>) -> tensor<2xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<2x64xf32>) outs(%58 : tensor<2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.mulf %in, %in : f32
        %62 = arith.addf %61, %out : f32
        linalg.yield %62 : f32
      } -> tensor<2xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %59 : tensor<2x64xf32>, tensor<2xf32>) outs(%56 : tensor<2x64xf32>) {
      ^bb0(%in: f32, %in_5: f32, %out: f32):
        %61 = arith.divf %in_5, %cst_2 : f32
        %62 = arith.addf %61, %cst_3 : f32
        %63 = math.rsqrt %62 : f32
        %64 = arith.mulf %in, %63 : f32
        %65 = arith.addf %64, %cst_4 : f32
        linalg.yield %65 : f32
      } -> tensor<2x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [2, 64], strides = [1, 1] : tensor<2x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %24 = flow.tensor.reshape %23 : tensor<2x64xf32> -> tensor<128xf32>
    %25 = flow.dispatch.workgroups(%24) : (tensor<128xf32>) -> tensor<128xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<128xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<128xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 1.000000e+00 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0], sizes = [128], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<128xf32>> -> tensor<128xf32>
      %56 = tensor.empty() : tensor<128xf32>
      %57 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%55 : tensor<128xf32>) outs(%56 : tensor<128xf32>) {
      ^bb0(%in: f32, %out: f32):
        %58 = arith.addf %in, %cst_2 : f32
        %59 = arith.cmpf olt, %cst_2, %58 : f32
        %60 = arith.select %59, %cst_2, %58 : f32
        %61 = math.exp %60 : f32
        %62 = arith.subf %61, %cst_3 : f32
        %63 = arith.cmpf ogt, %cst_2, %58 : f32
        %64 = arith.select %63, %cst_2, %58 : f32
        %65 = arith.addf %64, %62 : f32
        linalg.yield %65 : f32
      } -> tensor<128xf32>
      iree_tensor_ext.dispatch.tensor.store %57, %arg4, offsets = [0], sizes = [128], strides = [1] : tensor<128xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<128xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %26 = flow.tensor.reshape %25 : tensor<128xf32> -> tensor<2x2x2x4x4xf32>
    %27 = flow.tensor.reshape %25 : tensor<128xf32> -> tensor<8x4x4xf32>
    %28 = flow.dispatch.workgroups(%26) : (tensor<2x2x2x4x4xf32>) -> tensor<2x4x2x4x2xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2x4x4xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x4x2x4x2xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0, 0, 0], sizes = [2, 2, 2, 4, 4], strides = [1, 1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x2x2x4x4xf32>> -> tensor<2x2x2x4x4xf32>
      %56 = tensor.empty() : tensor<2x4x2x4x2xf32>
      %57 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d1, d4, d2)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%55 : tensor<2x2x2x4x4xf32>) outs(%56 : tensor<2x4x2x4x2xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<2x4x2x4x2xf32>
      iree_tensor_ext.dispatch.tensor.store %57, %arg4, offsets = [0, 0, 0, 0, 0], sizes = [2, 4, 2, 4, 2], strides = [1, 1, 1, 1, 1] : tensor<2x4x2x4x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x4x2x4x2xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %29 = flow.tensor.splat %cst_1 : tensor<1x8x10x10xf32>
    %30 = flow.dispatch.workgroups(%27, %29) : (tensor<8x4x4xf32>, tensor<1x8x10x10xf32>) -> %29 =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x4xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x8x10x10xf32>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [8, 4, 4], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x4x4xf32>> -> tensor<8x4x4xf32>
      iree_tensor_ext.dispatch.tensor.store %55, %arg4, offsets = [0, 0, 1, 1], sizes = [1, 8, 4, 4], strides = [1, 1, 2, 2] : tensor<8x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<1x8x10x10xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %31 = flow.tensor.reshape %30 : tensor<1x8x10x10xf32> -> tensor<8x10x10xf32>
    %32 = flow.dispatch.workgroups(%31, %__hoisted_tensor_4x8x3x3xf32) : (tensor<8x10x10xf32>, tensor<4x8x3x3xf32>) -> tensor<4x8x8xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x10x10xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x3x3xf32>>, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x8x8xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant dense<[0.0891762599, -0.144751698, 0.0309286118, 0.101941749]> : tensor<4xf32>
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [8, 10, 10], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x10x10xf32>> -> tensor<8x10x10xf32>
      %56 = iree_tensor_ext.dispatch.tensor.load %arg4, offsets = [0, 0, 0, 0], sizes = [4, 8, 3, 3], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x3x3xf32>> -> tensor<4x8x3x3xf32>
      %57 = tensor.empty() : tensor<4x8x8xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%57 : tensor<4x8x8xf32>) -> tensor<4x8x8xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%55, %56 : tensor<8x10x10xf32>, tensor<4x8x3x3xf32>) outs(%58 : tensor<4x8x8xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.mulf %in, %in_4 : f32
        %62 = arith.addf %out, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<4x8x8xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %cst_3 : tensor<4x8x8xf32>, tensor<4xf32>) outs(%57 : tensor<4x8x8xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.addf %in, %in_4 : f32
        linalg.yield %61 : f32
      } -> tensor<4x8x8xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg5, offsets = [0, 0, 0], sizes = [4, 8, 8], strides = [1, 1, 1] : tensor<4x8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x8x8xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %33 = flow.dispatch.workgroups(%18) : (tensor<4x8x8xf32>) -> tensor<4x2x2xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x2x2xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %cst_3 = arith.constant 1.600000e+01 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [4, 8, 8], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x8x8xf32>> -> tensor<4x8x8xf32>
      %56 = tensor.empty() : tensor<4x2x2xf32>
      %57 = tensor.empty() : tensor<4x4xf32>
      %58 = linalg.fill ins(%cst_2 : f32) outs(%56 : tensor<4x2x2xf32>) -> tensor<4x2x2xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 4 + d3, d2 * 4 + d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%55, %57 : tensor<4x8x8xf32>, tensor<4x4xf32>) outs(%58 : tensor<4x2x2xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %61 = arith.addf %out, %in : f32
        linalg.yield %61 : f32
      } -> tensor<4x2x2xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59 : tensor<4x2x2xf32>) outs(%56 : tensor<4x2x2xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.divf %in, %cst_3 : f32
        linalg.yield %61 : f32
      } -> tensor<4x2x2xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0, 0], sizes = [4, 2, 2], strides = [1, 1, 1] : tensor<4x2x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x2x2xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %34 = flow.dispatch.workgroups(%33) : (tensor<4x2x2xf32>) -> tensor<256xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x2x2xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<256xf32>>) {
      %c8_2 = arith.constant 8 : index
      %cst_3 = arith.constant 5.000000e-01 : f32
      %cst_4 = arith.constant 4.000000e+00 : f32
      %cst_5 = arith.constant 0.000000e+00 : f32
      %cst_6 = arith.constant 1.000000e+00 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0], sizes = [4, 2, 2], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x2x2xf32>> -> tensor<4x2x2xf32>
      %56 = tensor.empty() : tensor<256xf32>
      %57 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%56 : tensor<256xf32>) {
      ^bb0(%out: f32):
        %58 = linalg.index 0 : index
        %59 = arith.remsi %58, %c8_2 : index
        %60 = arith.divsi %58, %c8_2 : index
        %61 = arith.remsi %60, %c8_2 : index
        %62 = arith.divsi %60, %c8_2 : index
        %63 = arith.index_cast %61 : index to i64
        %64 = arith.sitofp %63 : i64 to f32
        %65 = arith.addf %64, %cst_3 : f32
        %66 = arith.divf %65, %cst_4 : f32
        %67 = arith.subf %66, %cst_3 : f32
        %68 = arith.maximumf %67, %cst_5 : f32
        %69 = arith.minimumf %68, %cst_6 : f32
        %70 = arith.index_cast %59 : index to i64
        %71 = arith.sitofp %70 : i64 to f32
        %72 = arith.addf %71, %cst_3 : f32
        %73 = arith.divf %72, %cst_4 : f32
        %74 = arith.subf %73, %cst_3 : f32
        %75 = arith.maximumf %74, %cst_5 : f32
        %76 = arith.minimumf %75, %cst_6 : f32
        %77 = math.floor %69 : f32
        %78 = arith.addf %69, %cst_6 : f32
        %79 = math.floor %78 : f32
        %80 = arith.fptosi %77 : f32 to i64
        %81 = arith.index_cast %80 : i64 to index
        %82 = arith.minimumf %78, %cst_6 : f32
        %83 = arith.fptosi %82 : f32 to i64
        %84 = arith.index_cast %83 : i64 to index
        %85 = math.floor %76 : f32
        %86 = arith.addf %76, %cst_6 : f32
        %87 = math.floor %86 : f32
        %88 = arith.fptosi %85 : f32 to i64
        %89 = arith.index_cast %88 : i64 to index
        %90 = arith.minimumf %86, %cst_6 : f32
        %91 = arith.fptosi %90 : f32 to i64
        %92 = arith.index_cast %91 : i64 to index
        %extracted = tensor.extract %55[%62, %81, %89] : tensor<4x2x2xf32>
        %extracted_7 = tensor.extract %55[%62, %81, %92] : tensor<4x2x2xf32>
        %extracted_8 = tensor.extract %55[%62, %84, %89] : tensor<4x2x2xf32>
        %extracted_9 = tensor.extract %55[%62, %84, %92] : tensor<4x2x2xf32>
        %93 = arith.subf %79, %69 : f32
        %94 = arith.subf %69, %77 : f32
        %95 = arith.subf %87, %76 : f32
        %96 = arith.subf %76, %85 : f32
        %97 = arith.mulf %95, %extracted : f32
        %98 = arith.mulf %96, %extracted_7 : f32
        %99 = arith.addf %97, %98 : f32
        %100 = arith.mulf %93, %99 : f32
        %101 = arith.mulf %95, %extracted_8 : f32
        %102 = arith.mulf %96, %extracted_9 : f32
        %103 = arith.addf %101, %102 : f32
        %104 = arith.mulf %94, %103 : f32
        %105 = arith.addf %100, %104 : f32
        linalg.yield %105 : f32
      } -> tensor<256xf32>
      iree_tensor_ext.dispatch.tensor.store %57, %arg4, offsets = [0], sizes = [256], strides = [1] : tensor<256xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<256xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %35 = tensor.empty() : tensor<1x10x8x8xf32>
    %36 = flow.tensor.reshape %32 : tensor<4x8x8xf32> -> tensor<1x4x8x8xf32>
    %37 = flow.tensor.update %36, %35[%c0, %c0, %c0, %c0] : tensor<1x4x8x8xf32> -> %35 as tensor<1x10x8x8xf32>
    %38 = flow.tensor.reshape %34 : tensor<256xf32> -> tensor<1x4x8x8xf32>
    %39 = flow.tensor.update %38, %37[%c0, %c4, %c0, %c0] : tensor<1x4x8x8xf32> -> %37 as tensor<1x10x8x8xf32>
    %40 = flow.tensor.reshape %28 : tensor<2x4x2x4x2xf32> -> tensor<1x2x8x8xf32>
    %41 = flow.tensor.update %40, %39[%c0, %c8, %c0, %c0] : tensor<1x2x8x8xf32> -> %39 as tensor<1x10x8x8xf32>
    %42 = flow.tensor.reshape %41 : tensor<1x10x8x8xf32> -> tensor<10x64xf32>
    %43 = flow.dispatch.workgroups(%42) : (tensor<10x64xf32>) -> tensor<3x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<10x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>) {
      %cst_2 = arith.constant dense<[[-0.0456206165, -0.179745302, 0.253001273, 0.147084177, 0.0900634527, 0.074786894, 0.00697965268, 0.181346118, -0.069129847, -0.186145812], [0.120750971, 0.0843681842, 0.12040329, -0.0351237692, -0.0419648066, -0.0251334608, 0.0833837985, -0.24266012, -0.294743061, 0.118331142], [-0.173135877, -0.0266019572, 0.0876673758, 0.0443539135, 0.20386003, 0.0414522402, 0.0782901794, -0.0283058379, 0.046678327, 0.115953051]]> : tensor<3x10xf32>
      %cst_3 = arith.constant 0.000000e+00 : f32
      %cst_4 = arith.constant dense<[0.215735167, -0.299629599, -0.131728828]> : tensor<3xf32>
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [10, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<10x64xf32>> -> tensor<10x64xf32>
      %56 = tensor.empty() : tensor<3x64xf32>
      %57 = linalg.fill ins(%cst_3 : f32) outs(%56 : tensor<3x64xf32>) -> tensor<3x64xf32>
      %58 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%55, %cst_2 : tensor<10x64xf32>, tensor<3x10xf32>) outs(%57 : tensor<3x64xf32>) {
      ^bb0(%in: f32, %in_5: f32, %out: f32):
        %60 = arith.mulf %in, %in_5 : f32
        %61 = arith.addf %out, %60 : f32
        linalg.yield %61 : f32
      } -> tensor<3x64xf32>
      %59 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%58, %cst_4 : tensor<3x64xf32>, tensor<3xf32>) outs(%56 : tensor<3x64xf32>) {
      ^bb0(%in: f32, %in_5: f32, %out: f32):
        %60 = arith.addf %in, %in_5 : f32
        linalg.yield %60 : f32
      } -> tensor<3x64xf32>
      iree_tensor_ext.dispatch.tensor.store %59, %arg4, offsets = [0, 0], sizes = [3, 64], strides = [1, 1] : tensor<3x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %44 = flow.tensor.reshape %43 : tensor<3x64xf32> -> tensor<1x3x8x8xf32>
    %45 = flow.dispatch.workgroups(%44) : (tensor<1x3x8x8xf32>) -> tensor<1x8x8xi32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<1x8x8xi32>>) {
      %cst_2 = arith.constant 0xFF800000 : f32
      %c0_i32 = arith.constant 0 : i32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0, 0, 0], sizes = [1, 3, 8, 8], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<1x3x8x8xf32>> -> tensor<1x3x8x8xf32>
      %56 = tensor.empty() : tensor<1x8x8xi32>
      %57 = tensor.empty() : tensor<1x8x8xf32>
      %58 = linalg.fill ins(%c0_i32 : i32) outs(%56 : tensor<1x8x8xi32>) -> tensor<1x8x8xi32>
      %59 = linalg.fill ins(%cst_2 : f32) outs(%57 : tensor<1x8x8xf32>) -> tensor<1x8x8xf32>
      %60:2 = iree_linalg_ext.arg_compare dimension(1) ins(%55 : tensor<1x3x8x8xf32>) outs(%59, %58 : tensor<1x8x8xf32>, tensor<1x8x8xi32>) {
      ^bb0(%arg5: f32, %arg6: f32):
        %61 = arith.cmpf ogt, %arg5, %arg6 : f32
        iree_linalg_ext.yield %61 : i1
      } -> tensor<1x8x8xf32>, tensor<1x8x8xi32>
      iree_tensor_ext.dispatch.tensor.store %60#1, %arg4, offsets = [0, 0, 0], sizes = [1, 8, 8], strides = [1, 1, 1] : tensor<1x8x8xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<1x8x8xi32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %46 = flow.tensor.reshape %45 : tensor<1x8x8xi32> -> tensor<64xi32>
    %47 = flow.dispatch.workgroups(%46) : (tensor<64xi32>) -> tensor<64xi64> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<64xi32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<64xi64>>) {
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0], sizes = [64], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<64xi32>> -> tensor<64xi32>
      %56 = tensor.empty() : tensor<64xi64>
      %57 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%55 : tensor<64xi32>) outs(%56 : tensor<64xi64>) {
      ^bb0(%in: i32, %out: i64):
        %58 = arith.extsi %in : i32 to i64
        linalg.yield %58 : i64
      } -> tensor<64xi64>
      iree_tensor_ext.dispatch.tensor.store %57, %arg4, offsets = [0], sizes = [64], strides = [1] : tensor<64xi64> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<64xi64>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %48 = flow.tensor.reshape %47 : tensor<64xi64> -> tensor<1x8x8xi64>
    %49 = flow.dispatch.workgroups(%43) : (tensor<3x64xf32>) -> tensor<3x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>) {
      %cst_2 = arith.constant 0xFF800000 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [3, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x64xf32>> -> tensor<3x64xf32>
      %56 = tensor.empty() : tensor<64xf32>
      %57 = linalg.fill ins(%cst_2 : f32) outs(%56 : tensor<64xf32>) -> tensor<64xf32>
      %58 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<3x64xf32>) outs(%57 : tensor<64xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = arith.maximumf %in, %out : f32
        linalg.yield %61 : f32
      } -> tensor<64xf32>
      %59 = tensor.empty() : tensor<3x64xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %58 : tensor<3x64xf32>, tensor<64xf32>) outs(%59 : tensor<3x64xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %61 = arith.subf %in, %in_3 : f32
        linalg.yield %61 : f32
      } -> tensor<3x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [3, 64], strides = [1, 1] : tensor<3x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %50 = flow.dispatch.workgroups(%49) : (tensor<3x64xf32>) -> tensor<3x64xf32> =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x64xf32>>, %arg4: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>) {
      %cst_2 = arith.constant 0.000000e+00 : f32
      %55 = iree_tensor_ext.dispatch.tensor.load %arg3, offsets = [0, 0], sizes = [3, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3x64xf32>> -> tensor<3x64xf32>
      %56 = tensor.empty() : tensor<64xf32>
      %57 = linalg.fill ins(%cst_2 : f32) outs(%56 : tensor<64xf32>) -> tensor<64xf32>
      %58 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%55 : tensor<3x64xf32>) outs(%57 : tensor<64xf32>) {
      ^bb0(%in: f32, %out: f32):
        %61 = math.exp %in : f32
        %62 = arith.addf %61, %out : f32
        linalg.yield %62 : f32
      } -> tensor<64xf32>
      %59 = tensor.empty() : tensor<3x64xf32>
      %60 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%55, %58 : tensor<3x64xf32>, tensor<64xf32>) outs(%59 : tensor<3x64xf32>) {
      ^bb0(%in: f32, %in_3: f32, %out: f32):
        %61 = math.log %in_3 : f32
        %62 = arith.subf %in, %61 : f32
        linalg.yield %62 : f32
      } -> tensor<3x64xf32>
      iree_tensor_ext.dispatch.tensor.store %60, %arg4, offsets = [0, 0], sizes = [3, 64], strides = [1, 1] : tensor<3x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x64xf32>>
      flow.return
    } count() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    %51 = flow.tensor.reshape %50 : tensor<3x64xf32> -> tensor<1x3x8x8xf32>
    %52:2 = hal.tensor.barrier join(%51, %48 : tensor<1x3x8x8xf32>, tensor<1x8x8xi64>) => %arg2 : !hal.fence
    %53 = hal.tensor.export %52#0 : tensor<1x3x8x8xf32> -> !hal.buffer_view
    %54 = hal.tensor.export %52#1 : tensor<1x8x8xi64> -> !hal.buffer_view
    util.return %53, %54 : !hal.buffer_view, !hal.buffer_view
  }
  util.func public @main_graph(%arg0: !hal.buffer_view) -> (!hal.buffer_view, !hal.buffer_view) attributes {iree.abi.stub} {
    %0 = util.null : !hal.fence
    %c-1_i32 = arith.constant -1 : i32
    %c0 = arith.constant 0 : index
    %device_0 = hal.devices.get %c0 : !hal.device
    %fence = hal.fence.create device(%device_0 : !hal.device) flags("None") : !hal.fence
    %1:2 = util.call @main_graph$async(%arg0, %0, %fence) : (!hal.buffer_view, !hal.fence, !hal.fence) -> (!hal.buffer_view, !hal.buffer_view)
    %status = hal.fence.await until([%fence]) timeout_millis(%c-1_i32) flags("None") : i32
    util.return %1#0, %1#1 : !hal.buffer_view, !hal.buffer_view
  }
}