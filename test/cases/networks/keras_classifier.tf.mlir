module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_pruned_1146(%arg0: tensor<1x16x16x3xf32>) -> tensor<1x5xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "image", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<0.166666672> : tensor<f32>}> : () -> tensor<f32>
    %cst_0 = "tf.Const"() <{value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}> {device = ""} : () -> tensor<4x2xi32>
    %cst_1 = "tf.Const"() <{value = dense<-1.000000e-01> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_2 = "tf.Const"() <{value = dense<[1.16358948, 1.28695941, 1.05392206, 0.891808986]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_3 = "tf.Const"() <{value = dense<3> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_4 = "tf.Const"() <{value = dense<[-0.0945175364, 0.11726746, -0.132707044, -0.12268357]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_5 = "tf.Const"() <{value = dense<[1, 2]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_6 = "tf.Const"() <{value = dense<[[[[-0.00384435384], [-0.495125055], [0.100228369], [-0.0353574194]], [[-0.395239949], [-0.799410939], [0.171017379], [-0.0991946831]], [[-0.176669478], [-0.0787182077], [6.054920e-01], [-0.0166003238]]], [[[0.0288730878], [-0.495690942], [0.549113035], [0.305829316]], [[0.355644941], [0.0158909112], [0.305551589], [0.123648942]], [[0.204396352], [-0.0507309847], [-4.912960e-01], [0.342951447]]], [[[-0.644986569], [-0.0799788907], [-0.068174161], [-0.34762004]], [[0.204374373], [-0.0667765662], [-0.145622775], [0.173280582]], [[-0.158859685], [0.462993324], [0.117151693], [-0.158110991]]]]> : tensor<3x3x4x1xf32>}> {device = ""} : () -> tensor<3x3x4x1xf32>
    %cst_7 = "tf.Const"() <{value = dense<[1, 1, 1, 4]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_8 = "tf.Const"() <{value = dense<[-0.388852984, -0.261550635, 0.217366159, -0.0101208128]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_9 = "tf.Const"() <{value = dense<[[[[0.60054493], [0.438367933], [0.119126804], [-0.402772874], [-0.00148471107], [0.218824983], [-0.42945382], [0.131707355]], [[0.143287897], [0.232014239], [-0.394705981], [-0.220567524], [-0.145478413], [-0.389933974], [0.579789281], [-0.165303573]], [[0.109656543], [-0.0861908495], [0.527824283], [0.440120339], [0.211117536], [-0.734503269], [0.0173429921], [0.227895394]]], [[[0.334653854], [-0.205969021], [0.607337117], [-0.440143645], [-0.220509335], [0.311683327], [0.0163515378], [0.667464196]], [[0.0628397316], [-0.211064696], [-0.125854507], [-0.36371538], [-0.425893396], [0.210137159], [0.193721935], [0.431519598]], [[-0.251535267], [0.563035846], [-0.0957958996], [0.524802744], [-0.144261956], [-0.245161101], [0.0832617878], [0.343817681]]], [[[0.0536698587], [-0.195176274], [-0.447073251], [-0.467173398], [0.16756095], [0.329904348], [-0.0547648631], [-0.358121634]], [[0.291014045], [-4.267980e-01], [-0.237689361], [0.207005948], [-7.500470e-01], [0.128789872], [-0.193880275], [0.0364265665]], [[-0.0252338424], [0.0673714653], [0.23139064], [-0.252789915], [0.473660678], [0.242031261], [0.281244218], [3.882880e-01]]]]> : tensor<3x3x8x1xf32>}> {device = ""} : () -> tensor<3x3x8x1xf32>
    %cst_10 = "tf.Const"() <{value = dense<[0.157517642, 0.168815732, 0.0151187219, -0.285354763, -0.0270090196, -0.153902933, -0.284548342, 0.0516905598]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_11 = "tf.Const"() <{value = dense<[[0.236469388, -0.297530323, 0.674065828, 0.37438333, -0.123692691], [0.53077352, 0.0441637039, -0.313564897, -0.182018578, -0.0545238256], [0.422288775, -0.551921725, -0.283033043, 0.408729076, 0.316529512], [0.573525071, 0.00659829378, -0.349216402, -0.293032795, -0.348240674], [-0.107918084, -0.239637077, 0.100620389, 0.485365033, 0.365075111], [0.166276991, 0.58843255, -0.517625809, -3.624250e-01, 0.0158367753], [0.203649163, 0.672240376, -0.67804712, 0.059325397, 0.119678199], [0.135571361, -0.0317735672, 0.388891339, -0.597432077, -0.266093045]]> : tensor<8x5xf32>}> {device = ""} : () -> tensor<8x5xf32>
    %cst_12 = "tf.Const"() <{value = dense<[-0.0764004588, 0.510484815, -0.0648943707, -0.244244665, 4.038200e-02]> : tensor<5xf32>}> {device = ""} : () -> tensor<5xf32>
    %cst_13 = "tf.Const"() <{value = dense<[1, 8, 8, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_14 = "tf.Const"() <{value = dense<[64, 4]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_15 = "tf.Const"() <{value = dense<5.000000e-01> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_16 = "tf.Const"() <{value = dense<0.707106769> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_17 = "tf.Const"() <{value = dense<[[0.54941839, 0.415974677, -0.568983436, -0.351341695, -0.271616369, 0.500317156, -6.602860e-01, 0.57104069], [0.255369246, -0.096163094, 0.0371044278, 0.407898247, 0.456094801, -0.312935621, -0.0494923592, 0.326837718], [-0.511791229, 0.663220465, 6.554020e-01, -0.406079471, -0.233695835, -0.493502676, 0.271373093, 0.616991579], [-0.0196689367, -0.595386267, 0.274871945, 4.858480e-01, -0.0912654399, 0.48734194, -0.308454394, -0.127875566]]> : tensor<4x8xf32>}> {device = ""} : () -> tensor<4x8xf32>
    %cst_18 = "tf.Const"() <{value = dense<[-0.321029872, 0.145869881, 0.161227867, -0.0952753499, 0.0326679908, -0.258529216, -0.0943626314, 0.275590181]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_19 = "tf.Const"() <{value = dense<[1, 8, 8, 4]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_20 = "tf.Const"() <{value = dense<[64, 8]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_21 = "tf.Const"() <{value = dense<[[-0.559631944, 0.0197173357, 0.671968042, -0.138108969], [-0.629963397, 0.025965333, 0.0987579822, 0.341565669], [-0.139164031, 0.294533312, 0.357348144, 0.663845717], [0.251527488, 0.525269091, 0.577228725, -0.0692217946], [-0.420127183, 0.475801289, 0.595333636, -0.216187716], [-0.257710099, 0.456374347, 0.578116715, -0.491747171], [0.553380907, -0.537090242, 0.0351644754, -0.394171983], [-0.239362568, -0.538282037, -0.21446979, 0.0958356857]]> : tensor<8x4xf32>}> {device = ""} : () -> tensor<8x4xf32>
    %cst_22 = "tf.Const"() <{value = dense<[0.0271461476, 0.4620727, -0.157438546, 0.116056882]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_23 = "tf.Const"() <{value = dense<"0x3CE44D3E818E6EBE744449BEC0EE8B3DE084A2BCDC762BBD007C7E3D8C83653ED4FE2E3EF36A75BE10244A3EEC9A2B3E58272ABD0CF15E3E14056DBED26B9ABD50C61FBDD417B03D1851463DDA2150BE30BDDF3CC486873EA491843EE685083EC8B702BE1CCB693E124B483ED85363BE10F7F13C18CA5F3DAC81323E58B9933D9CDB4F3E3C46883E684652BDD2BB013E1C61383E61AE1ABE986729BDC0696CBD04ED823D6E60BDBD9871833EB01FFC3CAC3EC6BD7A09863E6A8E053E14F62FBED10F80BE60F6713E3846B13DAABE8D3E34F5F73D03CD2FBED9D20ABEE087413DCA9A1A3E86B22EBE2CCC643EB88737BE0096A3BB720119BE80838DBE445B203E60D97D3E642BC33DA038D83D304D663E8ACD343EA70A3CBEB70A78BEE4AF893D94C546BE5079023D846E71BEB8A15E3EBCE80F3E90DE663E62CACBBD746C603E00A3913B00AC4D3B6816113EB0B1FFBCF010FBBC66300DBEFA4C3A3E1E70D4BDF026D2BCB41CBF3D18EA583E3C3C413EA016A0BC007443BC144AA53DE472603E6CCB913E18506C3E28AEF7BD305CD33D06006EBECCE1693E68AF78BD3D1D40BEB455AD3DAD6C3CBE70B9363D119625BE86F981BE979278BEFE083C3E6CCAE83D665ED0BD5628123E1AD2303E81E885BE50A219BD341F3DBE54AF653E785802BD60E78C3E50A6B6BC545B6A3EEF531BBE65B685BEC0C9DC3CB2550E3E523BE5BD212D84BE888AF33D68358BBE04296ABE366080BEC8A4793ECCD6233E6011BF3C00401ABDF0BEF7BDA8D646BDC6ACFEBDA224523E660855BE6ED4E5BD64CC693E"> : tensor<3x3x4x4xf32>}> {device = ""} : () -> tensor<3x3x4x4xf32>
    %cst_24 = "tf.Const"() <{value = dense<[[[[-0.268418789, -0.391503066, 0.383774698, 0.393862665], [0.570201695, 0.209681213, 0.134792209, -0.0818235278], [0.670472681, -0.582509577, 0.33095628, -0.297826827], [0.544881046, 0.12008667, 0.317692339, -0.185891509], [-0.54062587, 0.687758386, -0.054882288, 0.506045043], [-0.706764876, 0.29356724, 0.503081858, -0.111143768], [0.368948281, 0.433857143, 0.135460615, 0.215811431], [0.173890471, 0.58829397, 0.689026296, -0.00149905682]]]]> : tensor<1x1x8x4xf32>}> {device = ""} : () -> tensor<1x1x8x4xf32>
    %cst_25 = "tf.Const"() <{value = dense<[[[[-0.0722596049, -0.47988236], [0.391250849, -0.453258038], [-0.164847314, 0.323166847], [0.622711778, 0.0671667457], [0.450246453, -0.651050627], [-0.134589255, -0.0178644657], [-0.154978096, 0.0730989575], [-0.7291978, -0.759852886]]]]> : tensor<1x1x8x2xf32>}> {device = ""} : () -> tensor<1x1x8x2xf32>
    %cst_26 = "tf.Const"() <{value = dense<[1, 1, 1, 2]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_27 = "tf.Const"() <{value = dense<[-0.113709889, -0.205960885]> : tensor<2xf32>}> {device = ""} : () -> tensor<2xf32>
    %cst_28 = "tf.Const"() <{value = dense<[[[[-0.238779187, 0.367025495, -0.106872022, -0.137010574, 0.18477869, -0.720309436, 0.409713507, -0.205841839], [0.60459578, -0.611516773, -0.595713615, -0.0807396769, -0.493735254, -0.293360293, 0.231356621, 0.547200203]]]]> : tensor<1x1x2x8xf32>}> {device = ""} : () -> tensor<1x1x2x8xf32>
    %cst_29 = "tf.Const"() <{value = dense<[1, 1, 1, 8]> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_30 = "tf.Const"() <{value = dense<[-0.208600223, 0.0536834151, 0.0717343912, 0.264491498, -0.00278293365, 0.208367959, 0.280452967, 0.230033129]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_31 = "tf.Const"() <{value = dense<[[[[0.225174785, -0.591346562, 0.59101063, 0.680866301, 0.219768822, -0.246395707, 0.445888817, -6.872910e-01], [-0.189200759, 0.0282095671, 0.096758008, -0.637250721, 0.649241387, 0.532631338, -0.0413447022, -0.687674403], [0.626747548, 0.428358138, -0.00466382504, 0.620587408, 0.1816625, -0.318968356, -0.00415617228, 0.447303474], [0.113568366, 0.428587377, -0.0293207169, 0.39535147, 0.0784907341, 0.509561241, -0.686631858, 0.121846676]]]]> : tensor<1x1x4x8xf32>}> {device = ""} : () -> tensor<1x1x4x8xf32>
    %cst_32 = "tf.Const"() <{value = dense<"0x609B1E3C145BF1BD5232563E5AA378BE5CD084BD720146BE007216BA53D0993ED02B093D401D1EBDEC91313E5817463D0032B93B50D98BBCC89C60BE689DB63D803B16BC2F61933ECA6039BE3E8D6ABE4479173EA047FC3D30D8ED3D2A036B3E78D5523D375B953ED51624BE8016B3BD6008AABCC0F91F3E76347F3E389E04BD58E647BEC01DF9BC43A68DBE249B3A3ECBFD863EB62E7C3EEC2D173E26235F3EAE72283EA9FC86BECA8B1F3E4A0B353E34B7F43DD0FB16BE827F663E6BA5933EB85B72BE58EA233D12F3773EC2AC5C3EABA809BECF1F8C3E940C4BBE9A64493E70AE17BDFFF991BE77AD18BEE1648C3E5059ACBDF023753DCB37923E06E5483E3B3A66BE60082A3DA89E4D3DEB392DBE882A0E3EAEE14C3E2062A1BC090D823E0023303B20433ABC28F545BDA88586BD063089BED6259FBD7CCD0F3E80275DBCE58104BE8068C4BCD882243EE1691ABE7CA085BE1E7DABBDED550EBE5F6D98BEC4EE373EA6D2623EC37896BE8CF584BD3854283E1CF44BBEE051643D68643E3D10E7CFBC20CDB53C6675023E204E463CD23C773E849123BEA84559BEF2F84D3ECBBF8C3E106A6EBD80C9803D1663EBBD"> : tensor<3x3x3x4xf32>}> {device = ""} : () -> tensor<3x3x3x4xf32>
    %cst_33 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_34 = "tf.Const"() <{value = dense<[-0.251227617, -0.236336589, -0.353702366, -0.192770839]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_35 = "tf.Const"() <{value = dense<[1.04725516, 0.818340957, 1.18488204, 0.99330765]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_36 = "tf.Const"() <{value = dense<[1.24821448, 0.739162266, 1.20099294, 0.92908889]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_37 = "tf.Const"() <{value = dense<[-0.621267378, -0.228455797, 0.259383082, -6.913450e-02]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_38 = "tf.Const"() <{value = dense<[-0.173523352, 0.61320734, -0.0154690119, -0.403332144]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_39 = "tf.Const"() <{value = dense<[1.15955031, 1.24919438, 0.776441813, 0.744137763]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_40 = "tf.Const"() <{value = dense<[0.976213216, 1.00448191, 1.1737994, 0.755647301]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_41 = "tf.Const"() <{value = dense<[-0.129720122, 0.135607943, -0.100001685, 0.272089243]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_42 = "tf.Const"() <{value = dense<[0.0742454826, 0.0765514299, 0.0638828427, -0.0717826635]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_43 = "tf.Const"() <{value = dense<[1.05635452, 1.20897472, 0.787284136, 0.943906188]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_44 = "tf.Const"() <{value = dense<[1.09156871, 0.86430943, 1.12159121, 1.26628089]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_45 = "tf.Const"() <{value = dense<[-0.380327046, -0.0217829458, -0.160746366, 0.216032684]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_46 = "tf.Const"() <{value = dense<[0.180694044, 0.0188024603, -0.14869985, -0.184345081, -0.0915451645, 0.0440390259, -0.201923639, -0.0418351144]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_47 = "tf.Const"() <{value = dense<[1.21790731, 1.02487671, 0.879827141, 0.953612327, 0.716991782, 0.774569988, 1.10237467, 1.0883137]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_48 = "tf.Const"() <{value = dense<[1.04291785, 0.893121659, 1.05658007, 0.902746737, 0.934971392, 1.2341646, 0.836294531, 1.07391226]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_49 = "tf.Const"() <{value = dense<[-0.0318450034, 0.108169116, 0.0429318249, 0.0710745454, -0.130765721, -0.0259227268, 0.156795099, 0.298686236]> : tensor<8xf32>}> {device = ""} : () -> tensor<8xf32>
    %cst_50 = "tf.Const"() <{value = dense<1.000000e-03> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_51 = "tf.Const"() <{value = dense<[-0.107133873, 0.0723190084, 2.608000e-01, 0.1894162]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_52 = "tf.Const"() <{value = dense<[1.08217704, 8.618720e-01, 0.724584102, 0.709916591]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_53 = "tf.Const"() <{value = dense<[1.21444261, 0.720151364, 1.1377933, 0.805393397]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_54 = "tf.Const"() <{value = dense<3.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_55 = "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_56 = "tf.Const"() <{value = dense<[-0.140747041, -0.253084302, -0.124654889, 0.00826519541]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %0 = "tf.Identity"(%cst_56) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %1 = "tf.Identity"(%cst_53) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %2 = "tf.Identity"(%cst_52) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %3 = "tf.Identity"(%cst_51) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %4 = "tf.AddV2"(%1, %cst_50) {device = ""} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %5 = "tf.Rsqrt"(%4) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %6 = "tf.Mul"(%5, %2) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %7 = "tf.Mul"(%6, %0) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %8 = "tf.Sub"(%3, %7) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %9 = "tf.Identity"(%cst_49) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %10 = "tf.Identity"(%cst_48) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %11 = "tf.Identity"(%cst_47) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %12 = "tf.Identity"(%cst_46) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %13 = "tf.AddV2"(%10, %cst_50) {device = ""} : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
    %14 = "tf.Rsqrt"(%13) {device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %15 = "tf.Mul"(%14, %11) {device = ""} : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    %16 = "tf.Mul"(%15, %9) {device = ""} : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    %17 = "tf.Sub"(%12, %16) {device = ""} : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    %18 = "tf.Identity"(%cst_45) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %19 = "tf.Identity"(%cst_44) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %20 = "tf.Identity"(%cst_43) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %21 = "tf.Identity"(%cst_42) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %22 = "tf.AddV2"(%19, %cst_50) {device = ""} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %23 = "tf.Rsqrt"(%22) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %24 = "tf.Mul"(%23, %20) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %25 = "tf.Mul"(%24, %18) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %26 = "tf.Sub"(%21, %25) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %27 = "tf.Identity"(%cst_41) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %28 = "tf.Identity"(%cst_40) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %29 = "tf.Identity"(%cst_39) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %30 = "tf.Identity"(%cst_38) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %31 = "tf.AddV2"(%28, %cst_50) {device = ""} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %32 = "tf.Rsqrt"(%31) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %33 = "tf.Mul"(%32, %29) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %34 = "tf.Mul"(%33, %27) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %35 = "tf.Sub"(%30, %34) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %36 = "tf.Identity"(%cst_37) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %37 = "tf.Identity"(%cst_36) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %38 = "tf.Identity"(%cst_35) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %39 = "tf.Identity"(%cst_34) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %40 = "tf.AddV2"(%37, %cst_50) {device = ""} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %41 = "tf.Rsqrt"(%40) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %42 = "tf.Mul"(%41, %38) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %43 = "tf.Mul"(%42, %36) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %44 = "tf.Sub"(%39, %43) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %45 = "tf.Identity"(%cst_32) {_has_manual_control_dependencies = true, device = ""} : (tensor<3x3x3x4xf32>) -> tensor<3x3x3x4xf32>
    %46 = "tf.Identity"(%cst_31) {_has_manual_control_dependencies = true, device = ""} : (tensor<1x1x4x8xf32>) -> tensor<1x1x4x8xf32>
    %47 = "tf.Identity"(%cst_30) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %48 = "tf.Reshape"(%47, %cst_29) {device = ""} : (tensor<8xf32>, tensor<4xi32>) -> tensor<1x1x1x8xf32>
    %49 = "tf.Squeeze"(%48) <{squeeze_dims = [0, 1, 2]}> {device = ""} : (tensor<1x1x1x8xf32>) -> tensor<8xf32>
    %50 = "tf.Identity"(%cst_28) {_has_manual_control_dependencies = true, device = ""} : (tensor<1x1x2x8xf32>) -> tensor<1x1x2x8xf32>
    %51 = "tf.Identity"(%cst_27) {_has_manual_control_dependencies = true, device = ""} : (tensor<2xf32>) -> tensor<2xf32>
    %52 = "tf.Reshape"(%51, %cst_26) {device = ""} : (tensor<2xf32>, tensor<4xi32>) -> tensor<1x1x1x2xf32>
    %53 = "tf.Squeeze"(%52) <{squeeze_dims = [0, 1, 2]}> {device = ""} : (tensor<1x1x1x2xf32>) -> tensor<2xf32>
    %54 = "tf.Identity"(%cst_25) {_has_manual_control_dependencies = true, device = ""} : (tensor<1x1x8x2xf32>) -> tensor<1x1x8x2xf32>
    %55 = "tf.Identity"(%cst_24) {_has_manual_control_dependencies = true, device = ""} : (tensor<1x1x8x4xf32>) -> tensor<1x1x8x4xf32>
    %56 = "tf.Identity"(%cst_23) {_has_manual_control_dependencies = true, device = ""} : (tensor<3x3x4x4xf32>) -> tensor<3x3x4x4xf32>
    %57 = "tf.Identity"(%cst_22) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %58 = "tf.Identity"(%cst_21) {_has_manual_control_dependencies = true, device = ""} : (tensor<8x4xf32>) -> tensor<8x4xf32>
    %59 = "tf.Identity"(%cst_18) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %60 = "tf.Identity"(%cst_17) {_has_manual_control_dependencies = true, device = ""} : (tensor<4x8xf32>) -> tensor<4x8xf32>
    %61 = "tf.Identity"(%cst_12) {_has_manual_control_dependencies = true, device = ""} : (tensor<5xf32>) -> tensor<5xf32>
    %62 = "tf.Identity"(%cst_11) {_has_manual_control_dependencies = true, device = ""} : (tensor<8x5xf32>) -> tensor<8x5xf32>
    %63 = "tf.Identity"(%cst_10) {_has_manual_control_dependencies = true, device = ""} : (tensor<8xf32>) -> tensor<8xf32>
    %64 = "tf.Reshape"(%63, %cst_29) {device = ""} : (tensor<8xf32>, tensor<4xi32>) -> tensor<1x1x1x8xf32>
    %65 = "tf.Squeeze"(%64) <{squeeze_dims = [0, 1, 2]}> {device = ""} : (tensor<1x1x1x8xf32>) -> tensor<8xf32>
    %66 = "tf.Identity"(%cst_9) {_has_manual_control_dependencies = true, device = ""} : (tensor<3x3x8x1xf32>) -> tensor<3x3x8x1xf32>
    %67 = "tf.Identity"(%cst_8) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %68 = "tf.Reshape"(%67, %cst_7) {device = ""} : (tensor<4xf32>, tensor<4xi32>) -> tensor<1x1x1x4xf32>
    %69 = "tf.Squeeze"(%68) <{squeeze_dims = [0, 1, 2]}> {device = ""} : (tensor<1x1x1x4xf32>) -> tensor<4xf32>
    %70 = "tf.Identity"(%cst_6) {_has_manual_control_dependencies = true, device = ""} : (tensor<3x3x4x1xf32>) -> tensor<3x3x4x1xf32>
    %71 = "tf.Identity"(%cst_4) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %72 = "tf.Identity"(%cst_2) {_has_manual_control_dependencies = true, device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %73 = "tf.Mul"(%arg0, %cst_15) {device = ""} : (tensor<1x16x16x3xf32>, tensor<f32>) -> tensor<1x16x16x3xf32>
    %74 = "tf.AddV2"(%73, %cst_1) {device = ""} : (tensor<1x16x16x3xf32>, tensor<f32>) -> tensor<1x16x16x3xf32>
    %75 = "tf.Conv2D"(%74, %45) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 2, 2, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x16x16x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x8x8x4xf32>
    %76 = "tf.Mul"(%75, %6) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %77 = "tf.AddV2"(%76, %8) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %78 = "tf.AddV2"(%77, %cst_54) {device = ""} : (tensor<1x8x8x4xf32>, tensor<f32>) -> tensor<1x8x8x4xf32>
    %79 = "tf.Relu6"(%78) {device = ""} : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %80 = "tf.Mul"(%79, %cst) {device = ""} : (tensor<1x8x8x4xf32>, tensor<f32>) -> tensor<1x8x8x4xf32>
    %81 = "tf.Mul"(%77, %80) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %82 = "tf.Conv2D"(%81, %46) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x1x4x8xf32>) -> tensor<1x8x8x8xf32>
    %83 = "tf.Mul"(%82, %15) {device = ""} : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> tensor<1x8x8x8xf32>
    %84 = "tf.AddV2"(%83, %17) {device = ""} : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> tensor<1x8x8x8xf32>
    %85 = "tf.Relu6"(%84) {device = ""} : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %86 = "tf.DepthwiseConv2dNative"(%85, %66) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1]}> {device = ""} : (tensor<1x8x8x8xf32>, tensor<3x3x8x1xf32>) -> tensor<1x8x8x8xf32>
    %87 = "tf.BiasAdd"(%86, %65) <{data_format = "NHWC"}> {device = ""} : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> tensor<1x8x8x8xf32>
    %88 = "tf.Sigmoid"(%87) {device = ""} : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %89 = "tf.Mul"(%87, %88) {device = ""} : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %90:3 = "tf.IdentityN"(%89, %87, %cst_55) {_gradient_op_type = "CustomGradient-428", device = ""} : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>, tensor<f32>) -> (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>, tensor<f32>)
    %91 = "tf.Mean"(%90#0, %cst_5) <{keep_dims = true}> {device = ""} : (tensor<1x8x8x8xf32>, tensor<2xi32>) -> tensor<1x1x1x8xf32>
    %92 = "tf.Conv2D"(%91, %54) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x1x1x8xf32>, tensor<1x1x8x2xf32>) -> tensor<1x1x1x2xf32>
    %93 = "tf.BiasAdd"(%92, %53) <{data_format = "NHWC"}> {device = ""} : (tensor<1x1x1x2xf32>, tensor<2xf32>) -> tensor<1x1x1x2xf32>
    %94 = "tf.Relu"(%93) {device = ""} : (tensor<1x1x1x2xf32>) -> tensor<1x1x1x2xf32>
    %95 = "tf.Conv2D"(%94, %50) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x1x1x2xf32>, tensor<1x1x2x8xf32>) -> tensor<1x1x1x8xf32>
    %96 = "tf.BiasAdd"(%95, %49) <{data_format = "NHWC"}> {device = ""} : (tensor<1x1x1x8xf32>, tensor<8xf32>) -> tensor<1x1x1x8xf32>
    %97 = "tf.AddV2"(%96, %cst_54) {device = ""} : (tensor<1x1x1x8xf32>, tensor<f32>) -> tensor<1x1x1x8xf32>
    %98 = "tf.Relu6"(%97) {device = ""} : (tensor<1x1x1x8xf32>) -> tensor<1x1x1x8xf32>
    %99 = "tf.Mul"(%98, %cst) {device = ""} : (tensor<1x1x1x8xf32>, tensor<f32>) -> tensor<1x1x1x8xf32>
    %100 = "tf.Mul"(%90#0, %99) {device = ""} : (tensor<1x8x8x8xf32>, tensor<1x1x1x8xf32>) -> tensor<1x8x8x8xf32>
    %101 = "tf.Conv2D"(%100, %55) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x8x8x8xf32>, tensor<1x1x8x4xf32>) -> tensor<1x8x8x4xf32>
    %102 = "tf.Mul"(%101, %24) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %103 = "tf.AddV2"(%102, %26) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %104 = "tf.AddV2"(%81, %103) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %105 = "tf.DepthwiseConv2dNative"(%104, %70) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1]}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<3x3x4x1xf32>) -> tensor<1x8x8x4xf32>
    %106 = "tf.BiasAdd"(%105, %69) <{data_format = "NHWC"}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %107 = "tf.Mean"(%106, %cst_3) <{keep_dims = true}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<1xi32>) -> tensor<1x8x8x1xf32>
    %108 = "tf.StopGradient"(%107) {device = ""} : (tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
    %109 = "tf.Sub"(%106, %108) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x1xf32>) -> tensor<1x8x8x4xf32>
    %110 = "tf.Mean"(%109, %cst_3) <{keep_dims = true}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<1xi32>) -> tensor<1x8x8x1xf32>
    %111 = "tf.Square"(%110) {device = ""} : (tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
    %112 = "tf.SquaredDifference"(%106, %108) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x1xf32>) -> tensor<1x8x8x4xf32>
    %113 = "tf.Mean"(%112, %cst_3) <{keep_dims = true}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<1xi32>) -> tensor<1x8x8x1xf32>
    %114 = "tf.Sub"(%113, %111) {device = ""} : (tensor<1x8x8x1xf32>, tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
    %115 = "tf.Relu"(%114) {device = ""} : (tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
    %116 = "tf.AddV2"(%115, %cst_50) {device = ""} : (tensor<1x8x8x1xf32>, tensor<f32>) -> tensor<1x8x8x1xf32>
    %117 = "tf.Rsqrt"(%116) {device = ""} : (tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
    %118 = "tf.Mul"(%117, %72) {device = ""} : (tensor<1x8x8x1xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %119 = "tf.Sub"(%106, %107) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x1xf32>) -> tensor<1x8x8x4xf32>
    %120 = "tf.Mul"(%119, %118) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %121 = "tf.AddV2"(%120, %71) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %122 = "tf.Reshape"(%121, %cst_14) {device = ""} : (tensor<1x8x8x4xf32>, tensor<2xi32>) -> tensor<64x4xf32>
    %123 = "tf.MatMul"(%122, %60) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<64x4xf32>, tensor<4x8xf32>) -> tensor<64x8xf32>
    %124 = "tf.Reshape"(%123, %cst_13) {device = ""} : (tensor<64x8xf32>, tensor<4xi32>) -> tensor<1x8x8x8xf32>
    %125 = "tf.BiasAdd"(%124, %59) <{data_format = "NHWC"}> {device = ""} : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> tensor<1x8x8x8xf32>
    %126 = "tf.Neg"(%125) {device = ""} : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %127 = "tf.Mul"(%126, %cst_16) {device = ""} : (tensor<1x8x8x8xf32>, tensor<f32>) -> tensor<1x8x8x8xf32>
    %128 = "tf.Erfc"(%127) {device = ""} : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %129 = "tf.Mul"(%125, %cst_15) {device = ""} : (tensor<1x8x8x8xf32>, tensor<f32>) -> tensor<1x8x8x8xf32>
    %130 = "tf.Mul"(%129, %128) {device = ""} : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
    %131 = "tf.Reshape"(%130, %cst_20) {device = ""} : (tensor<1x8x8x8xf32>, tensor<2xi32>) -> tensor<64x8xf32>
    %132 = "tf.MatMul"(%131, %58) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<64x8xf32>, tensor<8x4xf32>) -> tensor<64x4xf32>
    %133 = "tf.Reshape"(%132, %cst_19) {device = ""} : (tensor<64x4xf32>, tensor<4xi32>) -> tensor<1x8x8x4xf32>
    %134 = "tf.BiasAdd"(%133, %57) <{data_format = "NHWC"}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %135 = "tf.AddV2"(%104, %134) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %136 = "tf.Mul"(%135, %33) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %137 = "tf.AddV2"(%136, %35) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %138 = "tf.Relu"(%137) {device = ""} : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %139 = "tf.Conv2D"(%138, %56) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x8x8x4xf32>, tensor<3x3x4x4xf32>) -> tensor<1x8x8x4xf32>
    %140 = "tf.Mul"(%139, %42) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %141 = "tf.AddV2"(%140, %44) {device = ""} : (tensor<1x8x8x4xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %142 = "tf.Relu"(%141) {device = ""} : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    %143 = "tf.ConcatV2"(%135, %142, %cst_33) {device = ""} : (tensor<1x8x8x4xf32>, tensor<1x8x8x4xf32>, tensor<i32>) -> tensor<1x8x8x8xf32>
    %144 = "tf.AvgPool"(%143) <{data_format = "NHWC", ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<1x8x8x8xf32>) -> tensor<1x4x4x8xf32>
    %145 = "tf.Pad"(%144, %cst_0) {device = ""} : (tensor<1x4x4x8xf32>, tensor<4x2xi32>) -> tensor<1x6x6x8xf32>
    %146 = "tf.MaxPool"(%145) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 3, 3, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<1x6x6x8xf32>) -> tensor<1x2x2x8xf32>
    %147 = "tf.Mean"(%146, %cst_5) <{keep_dims = false}> {device = ""} : (tensor<1x2x2x8xf32>, tensor<2xi32>) -> tensor<1x8xf32>
    %148 = "tf.MatMul"(%147, %62) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<1x8xf32>, tensor<8x5xf32>) -> tensor<1x5xf32>
    %149 = "tf.BiasAdd"(%148, %61) <{data_format = "NHWC"}> {device = ""} : (tensor<1x5xf32>, tensor<5xf32>) -> tensor<1x5xf32>
    %150 = "tf.Softmax"(%149) {device = ""} : (tensor<1x5xf32>) -> tensor<1x5xf32>
    %151 = "tf.Identity"(%150) {device = ""} : (tensor<1x5xf32>) -> tensor<1x5xf32>
    return %151 : tensor<1x5xf32>
  }
}
