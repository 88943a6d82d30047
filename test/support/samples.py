"""Holds convir against a sample of `generic_ops`."""

import numpy as np

import convir


def assert_right(sample, engine="interpreter", **options):
    """The op passes its check with the right shape, and gives the sample's values."""
    report = convir.check(str(sample), **options)
    assert [op.status for op in report.ops] == ["ok"], f"{report}\n{sample}"
    assert report.ops[0].inferred == sample.results[0].values.shape
    outputs = convir.compile(str(sample), engine=engine, winograd=False, **options)(*sample.inputs)
    assert_values(outputs if isinstance(outputs, tuple) else (outputs,), sample)


def assert_values(outputs, sample):
    for output, result in zip(outputs, sample.results, strict=True):
        assert (output.shape, output.dtype) == (result.values.shape, result.values.dtype)
        tolerance = 0 if output.dtype.kind in "iu" else 1e-6
        np.testing.assert_allclose(output, result.values, tolerance, tolerance, err_msg=str(sample))


def codes(text, **options):
    """The diagnostic codes of a file's one op, each warning's with a `?`."""
    (op,) = convir.check(text, **options).ops
    return [d.code + "?" * (d.severity == "warning") for d in op.diagnostics]
