"""Writes a recipe in tf or tfl."""

from convir.frontends.common.writing.writer import Target
from convir.frontends.tensorflow.writing import tf, tfl

TARGETS = {"tf": Target(tf.FORMS), "tfl": Target(tfl.FORMS)}
