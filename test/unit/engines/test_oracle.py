"""The oracle itself, against ONNX Runtime."""

from dataclasses import replace

import numpy as np
import onnxruntime
from hypothesis import assume, given
from onnx import TensorProto, helper
from support.convolutions import convolutions
from support.programs import seeded


@seeded(60)
@given(convolutions(general=False, elements=("f32",)))
def test_the_oracle_agrees_with_onnx_runtime(case):
    filter_layout = "IOHW" if case.transposed else "OIHW"
    case = replace(case, layout="NCHW", result_layout="NCHW", filter_layout=filter_layout)
    attributes = {"strides": case.strides, "dilations": case.dilations, "group": case.groups}
    if not isinstance(case.padding, str):
        attributes["pads"] = [pair[side] for side in (0, 1) for pair in case.padding]
        attributes |= {"output_padding": case.extra} if case.transposed else {}
    else:
        # ONNX has another rule for a transposed mode, and its runtime no dilated one.
        assume(not case.transposed and case.dilations == (1, 1))
        assume(all(kernel >= stride for kernel, stride in zip(case.kernel, case.strides)))
        attributes["auto_pad"] = "SAME_UPPER" if case.padding == "SAME" else case.padding

    inputs, expected = case.arrays()
    names = ["x", "w", "b"][: len(inputs)]
    node = helper.make_node(
        "ConvTranspose" if case.transposed else "Conv", names, ["y"], **attributes
    )
    infos = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (*names, "y")]
    graph = helper.make_graph([node], "oracle", infos[:-1], infos[-1:])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    np.testing.assert_array_equal(session.run(None, dict(zip(names, inputs)))[0], expected)
