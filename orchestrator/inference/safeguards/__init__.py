"""What keeps a translation whole, with any model: its addresses, markup, numbers, capitals, terms and clauses."""
