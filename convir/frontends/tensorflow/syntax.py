"""The custom syntax and the constants of TensorFlow and TensorFlow Lite."""

from convir.readers.mlir.dialects import VALUE, Syntax
from convir.readers.mlir.forms import same_type, terminator

SYNTAX = Syntax(
    forms={"tfl.*": same_type, "tf_executor.fetch": terminator},
    constants=dict.fromkeys(("tf.HostConst", "tfl.pseudo_const", "tfl.pseudo_qconst"), VALUE),
    callees=dict.fromkeys(
        ("tf.LegacyCall", "tf.PartitionedCall", "tf.StatefulPartitionedCall"), "f"
    ),
    control_results={"tf_executor.island": 1},
)
