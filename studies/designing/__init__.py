"""Studies that are made on the web: checking, planning, saving and deleting them."""
