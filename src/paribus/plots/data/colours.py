"""Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness."""

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C7A00")
"""The first is the main colour and that of a fall; the second, of an accent and of a rise."""
DARK_PALETTE = (
    *("#56B4E9", "#F0803C", "#2BC49A", "#CC79A7"),
    *("#E69F00", "#3C87D9", "#FFFFFF", "#F0E442"),
)
"""The same hues for a dark background."""

GREY, WARNING = -1, 4
"""Places in a palette. Grey has none, and comes from the page's own colours."""
