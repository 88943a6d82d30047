"""The ops that a network needs around its convolutions. `network` has their builders."""
