"""The kinds of system: how each trains, decodes, renders, exports and loads. `table` lists them."""
