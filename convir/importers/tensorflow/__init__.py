"""Imports the tf and tfl dialects."""

from convir.importers.tensorflow import layers, tf, tfl

IMPORTERS = {**layers.IMPORTERS, **tf.IMPORTERS, **tfl.IMPORTERS}
