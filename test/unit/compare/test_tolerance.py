"""A correct device passes in any order of summing, and the smallest real fault does not."""

import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support.devices import causes, convolve, judge
from support.graphs import module_of, sample

from convir.dialect import builders as build
from convir.shapes.layout import Layout
from convir.tools.compare.difference import describe_place, distance


def layer(x, w):
    return build.conv2d(x, w, layout="NHWC", filter_layout="OHWI", padding="SAME")


def case(channels, dtype=np.float32, change=lambda array: array):
    x, w = sample((1, 6, 6, channels), dtype), sample((16, 3, 3, channels), dtype, 1)
    arrays = change(x), change(w)
    return str(module_of(layer, arrays)), arrays


def products(x, w):
    """Every term of every sum, on the last axis."""
    padded = np.pad(x.astype(np.float32), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    terms = windows.transpose(0, 1, 2, 4, 5, 3)[:, :, :, None] * w.astype(np.float32)
    return terms.reshape(1, 6, 6, 16, -1)


@pytest.mark.parametrize("change", [np.positive, np.abs, lambda array: array * 0 + 0.1])
@pytest.mark.parametrize("channels", [1, 256])
def test_any_order_of_summing_passes(tmp_path, channels, change):
    text, arrays = case(channels, change=change)
    terms = products(*arrays)
    sums = [terms.sum(-1, np.float64), terms[..., ::-1].cumsum(-1)[..., -1]]
    for actual in (*sums, np.sort(terms).cumsum(-1)[..., -1]):
        assert judge(tmp_path, text, arrays, actual.astype(np.float32))["match"]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_one_lost_term_fails(tmp_path, dtype):
    text, arrays = case(256 if dtype == np.float32 else 16, dtype)
    terms = products(*arrays)
    assert judge(tmp_path, text, arrays, terms.sum(-1).astype(dtype))["match"]
    own = terms[0, 3, 2, 5]
    own[np.argsort(np.abs(own))[len(own) // 2]] = 0
    verdict = judge(tmp_path, text, arrays, terms.sum(-1).astype(dtype))
    (value,) = verdict["values"]
    assert (causes(verdict), value["differing"], value["worst"]["index"]) == ([], 1, [0, 3, 2, 5])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_shorter_floats_pass_only_when_they_are_saved_as_such(tmp_path, dtype):
    text, arrays = case(4)
    actual = products(*arrays).sum(-1).astype(dtype)
    verdict = judge(tmp_path, text, arrays, actual)
    assert verdict["match"] and "shorter floats of 'output0'" in verdict["notes"][0]
    assert causes(judge(tmp_path, text, arrays, actual.astype(np.float32))) == ["rounding"]
    actual.flat[np.abs(actual).argmax()] *= 1.03
    assert not judge(tmp_path, text, arrays, actual)["match"]


def test_the_op_after_a_value_in_shorter_floats_may_have_seen_more_digits(tmp_path):
    _, (x, w) = case(16)
    text = str(module_of(lambda x, w: layer(layer(x, w), w), (x, w)))
    first = convolve(x, w, low=(1, 1))
    name = re.search(r"(%\w+) = ", text)[1]
    actual = {name: first.astype(np.float16), "output0": convolve(first, w, low=(1, 1))}
    assert [value["match"] for value in judge(tmp_path, text, (x, w), actual)["values"]] == [1, 1]


def test_integers_are_exact_unless_a_flag_says_otherwise(tmp_path):
    text, arrays = case(4, np.int8)
    actual = convolve(*arrays, low=(1, 1))
    assert judge(tmp_path, text, arrays, actual.ravel().astype(np.float64))["match"]
    actual[0, 1, 1, 1] += 1
    assert not judge(tmp_path, text, arrays, actual)["match"]
    assert judge(tmp_path, text, arrays, actual, "--atol", 1)["match"]
    assert judge(tmp_path, text, arrays, actual, "--rtol", 0.1)["match"]


def test_an_integer_from_a_float_sum_may_flip_only_at_a_half(tmp_path):
    _, arrays = case(64)
    text = str(module_of(lambda x, w: build.cast(layer(x, w), "i16"), arrays))
    exact = products(*arrays).sum(-1, np.float64)
    from_half = np.abs(exact % 1 - 0.5)
    for place, passes in ((from_half.argmin(), True), (from_half.argmax(), False)):
        actual = np.rint(exact)
        actual.flat[place] += np.sign(exact - actual).flat[place]
        assert judge(tmp_path, text, arrays, actual)["match"] == passes


def test_arrays_may_have_the_other_byte_order(tmp_path):
    text, arrays = case(2)
    *inputs, actual = (
        array.astype(array.dtype.newbyteorder())
        for array in (*arrays, convolve(*arrays, low=(1, 1)))
    )
    assert judge(tmp_path, text, inputs, actual)["match"]


@pytest.mark.parametrize("huge", [-1e9, np.finfo(np.float32).min])
def test_the_values_of_a_mask_hide_no_fault_of_the_others(tmp_path, huge):
    _, (x, w) = case(4)
    mask = np.where(sample((1, 6, 6, 16)) > 0, np.float32(huge), np.float32(0))
    arrays = x, w, mask
    text = str(module_of(lambda x, w, mask: build.add(layer(x, w), mask), arrays))
    sums = products(x, w).sum(-1)
    verdicts = [judge(tmp_path, text, arrays, sums * k + mask)["match"] for k in (1, 1.02, 0)]
    assert verdicts == [True, False, False]


def test_values_beside_a_spike_never_match_zeros(tmp_path):
    text, (x, w) = case(4)
    x[0, 0, 0, 0] = 1e8
    sums = products(x, w).sum(-1)
    assert judge(tmp_path, text, (x, w), sums)["match"]
    sums[:, 3:] = 0
    assert judge(tmp_path, text, (x, w), sums)["match"] is not True


def test_nan_matches_only_nan(tmp_path):
    text, (x, w) = case(2)
    x[0, 0, 0, 0] = np.nan
    actual = convolve(x, w, low=(1, 1))
    assert judge(tmp_path, text, (x, w), actual)["match"]
    (value,) = judge(tmp_path, text, (x, w), np.nan_to_num(actual))["values"]
    assert (value["differing"], value["worst"]["expected"]) == (4 * 16, "nan")


def test_large_integers_are_told_apart():
    first, second = np.int64([2**62, -(2**63)]), np.int64([2**62 + 1, 2**63 - 1])
    assert distance(first, second).tolist() == [1, 2.0**64]


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([np.s_[:]], "everywhere"),
        ([np.s_[:, -1]], "on the bottom border"),
        ([np.s_[:, :2], np.s_[:, :, -1]], "on the top and right borders, up to 2 deep"),
        ([np.s_[..., 3]], "in channel 3"),
        ([np.s_[1, ..., 4:]], "in image 1, in channels 4 to 5"),
        ([np.s_[:, 7]], "in row 7"),
        ([np.s_[:, :, 1::2]], "in columns 1, 3, ... 15"),
        ([np.s_[0, 5, 5, 0]], "at a single place"),
        ([np.s_[0, 5, 5, 0], np.s_[1, 9, 6, 2]], "scattered"),
    ],
)
def test_where_differences_lie(parts, words):
    wrong = np.zeros((2, 16, 16, 6), bool)
    for part in parts:
        wrong[part] = True
    assert describe_place(wrong, Layout.parse("NHWC")) == words
    assert describe_place(wrong.transpose(0, 3, 1, 2), Layout.parse("NCHW")) == words


def test_plots_mark_the_wrong_row(tmp_path):
    text, arrays = case(2)
    actual = convolve(*arrays, low=(1, 1))
    actual[:, -1, :, 2] += 1
    for name in ("map.svg", "map.png"):
        judge(tmp_path, text, arrays, actual, "--plot", tmp_path / name)
    pixels, channels = ElementTree.parse(tmp_path / "map.svg").findall("{*}g")
    assert [(cell.get("y"), cell.get("x")) for cell in pixels[1:]] == [("5", x) for x in "012345"]
    assert [cell.get("x") for cell in channels[1:]] == ["2"]
    texts = [own.text for own in ElementTree.parse(tmp_path / "map.svg").findall("{*}text")]
    assert texts[0].startswith("'output0' differs in 6 of")
    assert {"row", "column", "channel", "none", "all"} < set(texts)

    data = (tmp_path / "map.png").read_bytes()
    height = int.from_bytes(data[20:24])
    rows = np.frombuffer(zlib.decompress(data[data.index(b"IDAT") + 4 : -16]), np.uint8)
    column = rows.reshape(height, -1)[:, 1:].reshape(height, -1, 3)[:, 160].astype(int)
    grey = np.flatnonzero((column[:, 0] < 240) & (column[:, 2] > 200))
    marked = np.flatnonzero(column[: 3 * height // 4, 0] > column[: 3 * height // 4, 2] + 100)
    assert 4.5 < np.count_nonzero(grey < marked[0]) / len(marked) < 5.5


@pytest.mark.parametrize("count", [512, 5000])
@pytest.mark.parametrize("peak", [0.7, 17])
@pytest.mark.parametrize("then", [None, "matmul"])
def test_a_softmax_of_equal_logits_may_sum_them_in_order(tmp_path, count, peak, then):
    x, w = np.zeros((3, count), np.float32), np.abs(sample((count, 4)))
    x[:, 0] = peak, peak - 0.3, peak - 0.6

    def body(x, w):
        return build.matmul(build.softmax(x, 1), w) if then else build.softmax(x, 1)

    powers, text = np.exp(x - x[:, :1]), str(module_of(body, [x, w]))
    shares = powers / powers.cumsum(1)[:, -1:]
    actual = np.float32(np.float64(shares) @ w) if then else shares
    assert judge(tmp_path, text, [x, w], actual)["match"]
    assert not judge(tmp_path, text, [x, w], actual * np.float32(1.003))["match"]
