"""The terms of the elementwise ops that take a setting, or more than one rule."""

from functools import reduce

from convir.frontends.common.layers import number_as, scaled
from convir.frontends.common.node import Node
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def applied(function: str, parameters: tuple[float, ...], node: Node) -> Term:
    return node.input().then(Elementwise(function, parameters))


def leaky_relu(node: Node) -> Term:
    slope = number_as(node.number("alpha", default=0.2), node.input().element)
    return node.input().then(Elementwise("leaky_relu"), slope)


def softmax(node: Node, has_beta: bool = False) -> Term:
    logits = scaled(node.input(), node.number("beta", default=1) if has_beta else 1)
    return logits.then(Elementwise("softmax", (-1,)))


def gelu(node: Node) -> Term:
    return node.input().then(Elementwise("gelu", ("tanh" if node.flag("approximate") else "none",)))


def selu(node: Node) -> Term:
    return scaled(applied("elu", (_SELU_ALPHA,), node), _SELU_SCALE)


def softsign(node: Node) -> Term:
    size = applied("abs", (), node).then(Elementwise("add"), number_as(1, node.input().element))
    return node.input().then(Elementwise("div"), size)


def square(node: Node) -> Term:
    return node.input().then(Elementwise("mul"), node.input())


def squared_difference(node: Node) -> Term:
    difference = node.input().then(Elementwise("sub"), node.input(1))
    return difference.then(Elementwise("mul"), difference)


def clip(node: Node) -> Term:
    capped = node.input().then(Elementwise("min"), node.input(2))
    return capped.then(Elementwise("max"), node.input(1))


def add_all(node: Node) -> Term:
    return reduce(
        lambda total, term: total.then(Elementwise("add"), term), node.inputs(1), node.input()
    )
