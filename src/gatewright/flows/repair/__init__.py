"""The stages of `fix` that need no model.

`mending` makes a design compile. `edit_search` then tries small edits, which `screening` sifts for it.
"""
