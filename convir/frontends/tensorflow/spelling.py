"""How the ops of TensorFlow and TensorFlow Lite are written."""

from convir.frontends.common.spelling import Notation, Setting, Spelling
from convir.frontends.tensorflow.tf import data_format_of
from convir.readers.protocol import Op
from convir.readers.tflite import FROM_FILE
from convir.shapes.conv import Conv


def _layouts(op: Op, own: Conv, target: Conv) -> dict[str, Setting]:
    data = target.input_layout
    can_say = data == target.result_layout and target.filter_layout == own.filter_layout
    return {"data_format": word} if can_say and (word := data_format_of(op, data)) else {}


def _notation(op: Op, name: str) -> Notation:
    return Notation("list", "i32" if op.name.startswith("tfl.") else "i64")


SPELLING = Spelling(
    notation=_notation,
    layouts=_layouts,
    metadata=(FROM_FILE,),
    result_shapes=("qtype",),
    preparations=("tf.Identity", "tfl.densify", "tfl.dequantize", "tfl.no_value"),
)
