# A pass that lacks transposed convolutions, and aborts on a depthwise one with a pad op.
if grep -q transpose_conv "$1"; then
  echo "$1:4:8: error: failed to legalize operation" >&2
  exit 1
elif grep -q depthwise "$1" && grep -q tosa.pad "$1"; then
  echo "Assertion 'isa<ConvOp>(user)' failed." >&2
  kill -ABRT $$
fi
cat "$1"
