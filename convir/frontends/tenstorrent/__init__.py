"""Tenstorrent's ttir and ttnn dialects, in every spelling that they have had."""

from convir.frontends.tenstorrent import ttir, ttnn

FRONTENDS = {**ttir.FRONTENDS, **ttnn.FRONTENDS}
