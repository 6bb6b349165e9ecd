"""How features depend on each other. The model plays no part."""
