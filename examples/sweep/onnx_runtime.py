"""Sweeps ONNX Runtime in this process: `python onnx_runtime.py [FOLDER]`.

A function is quick to call, but a crash ends the sweep. iree_cpu.py shows a command.
"""

import sys

import onnxruntime

import convir


def run(case):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(
        case.source.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session.run(None, {own.name: x for own, x in zip(session.get_inputs(), case.inputs)})


if __name__ == "__main__":
    result = convir.sweep(run, "onnx", output=sys.argv[1] if sys.argv[1:] else None)
    print(result)
    sys.exit(not result)
