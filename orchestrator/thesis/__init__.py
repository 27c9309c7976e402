"""The thesis as one use of the tool: its tables, its published figures, and which runs compare with them."""
