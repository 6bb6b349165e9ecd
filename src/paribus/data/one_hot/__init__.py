"""Blocks of dummy columns, folded into one categorical feature each where a table is read.

`Schema.write` unfolds them again for the model, so no method knows of them.
"""
