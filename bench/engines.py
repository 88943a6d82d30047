"""The engines that run whole ONNX models: ONNX Runtime, OpenVINO, ncnn and MNN, all in f32.

Each takes the model's path, its inputs by name and a number of threads. It returns a callable that
runs the model from NumPy's inputs to a list of NumPy's outputs. Converted models lie beside it.
"""

import subprocess
import sys
from importlib.metadata import distribution

import numpy as np
import onnx

# OpenVINO would report its import over the network, if this package were installed.
sys.modules["openvino_telemetry"] = None


def onnx_runtime(path, inputs, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, inputs)


def openvino(path, inputs, threads):
    from openvino import Core

    # By default it takes bf16 where the CPU has it, and pins the caller's thread too.
    config = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    config |= {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": 1}
    request = Core().compile_model(path, "CPU", config).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()


def ncnn(path, inputs, threads):
    from ncnn import Mat, Net

    if any(len(array) != 1 for array in inputs.values()):
        raise ValueError("it takes one image at a time")
    graph, weights = (path.with_suffix(f".ncnn.{suffix}") for suffix in ("param", "bin"))
    _convert(weights, distribution("pnnx").locate_file("pnnx/pnnx"), path.name, "fp16=0")
    net = Net()
    options = net.opt
    options.num_threads = threads
    options.use_vulkan_compute = options.use_bf16_storage = False
    options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
    if net.load_param(str(graph)) or net.load_model(str(weights)):
        raise RuntimeError("it cannot load the converted model")
    unbatched = [array.reshape(array.shape[1:]) for array in inputs.values()]
    images = {f"in{at}": Mat(array).clone() for at, array in enumerate(unbatched)}
    outputs = [f"out{at}" for at in range(len(net.output_names()))]

    def call():
        with net.create_extractor() as run:
            for name, image in images.items():
                run.input(name, image)
            return [np.array(run.extract(name)[1]) for name in outputs]

    return call


def mnn(path, inputs, threads):
    import MNN

    converted = path.with_suffix(".mnn")
    # The `mnnconvert` command, which wraps this function, reports its use over the network.
    converter = sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)"
    files = "--modelFile", path.name, "--MNNModel", converted.name
    _convert(converted, *converter, "-f", "ONNX", "--bizCode", "convir", *files)
    net = MNN.Interpreter(str(converted))
    session = net.createSession({"precision": "high", "numThread": threads})

    def on_host(array):
        return MNN.Tensor(array.shape, MNN.Halide_Type_Float, array, MNN.Tensor_DimensionType_Caffe)

    given = [(net.getSessionInput(session, name), on_host(own)) for name, own in inputs.items()]
    results = (net.getSessionOutput(session, own.name) for own in onnx.load(path).graph.output)
    taken = [(own, on_host(np.zeros(own.getShape(), np.float32))) for own in results]

    def call():
        for tensor, host in given:
            tensor.copyFrom(host)
        net.runSession(session)
        for tensor, host in taken:
            tensor.copyToHostTensor(host)
        return [host.getNumpyData() for _, host in taken]

    return call


def _convert(result, *command):
    if not result.exists():
        done = subprocess.run(command, cwd=result.parent, capture_output=True, text=True)
        if not result.exists():
            raise RuntimeError(f"its converter failed: {(done.stdout + done.stderr)[-200:]!r}")


ENGINES = {"ONNX Runtime": onnx_runtime, "OpenVINO": openvino, "ncnn": ncnn, "MNN": mnn}
PACKAGES = ("onnxruntime", "openvino", "ncnn", "mnn")
