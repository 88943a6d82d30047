"""A small font for pictures, in which a letter is 5 dots wide and 9 high with its descender."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 6, 9

# A character, and then its rows from the top: each a digit in base 32, whose bits are its dots.
_DRAWN = r"""
!4444404 "aa #aavavaa $4fke5u4 %op248j3 &cik8lid '44 (2488842 )8422248 *04lel4 +044v44
,00000448 -000v .00000cc /11248gg 0ehjlphe 14c4444e 2eh1248v 3u11e11u 426aiv22 5vggu11u
6egguhhe 7v122444 8ehhehhe 9ehhf11e :0cc0cc ;00400448 <248g842 =00v0v >8421248 ?eh12404
@ehnlnge Aehhvhhh Buhhuhhu Cehggghe Duhhhhhu Evgguggv Fvgguggg Gehgnhhe Hhhhvhhh Ie44444e
J11111he Khikokih Lggggggv Mhrllhhh Nhppljjh Oehhhhhe Puhhuggg Qehhhlid Ruhhukih Sfgge11u
Tv444444 Uhhhhhhe Vhhhhaa4 Whhhllrh Xhha4ahh Yhha4444 Zv1248gv [e88888e \gg84211 ]e22222e
^4ah _0000000v `84 a00e1fhf bgguhhhu c00fgggf d11fhhhf e00ehvgf f688u888 g00fhhhf1e
hgguhhhh i40c444e j20622222c kgghisih lc44444e m00qllll n00uhhhh o00ehhhe p00uhhhugg
q00fhhhf11 r00mpggg s00fge1u t88u8886 u00hhhhf v00hhaa4 w00hhlla x00ha4ah y00hhhhf1e
z00v248v {3448443 |4444444 }o44244o ~008l2
"""
_ROWS = {" ": ""} | {entry[0]: entry[1:] for entry in _DRAWN.split()}


def dots(text: str) -> NDArray[np.bool_]:
    """One line. A character that the font lacks becomes a question mark."""
    glyphs = (_ROWS.get(letter, _ROWS["?"]).ljust(HEIGHT, "0") for letter in text)
    rows = np.array([[int(row, 32) for row in glyph] for glyph in glyphs]).reshape(-1, HEIGHT).T
    return (2 * rows[..., None] >> np.arange(WIDTH)[::-1] & 1).reshape(HEIGHT, -1) > 0
