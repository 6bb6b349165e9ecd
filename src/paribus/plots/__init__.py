"""Charts: what they show in `data`, and how matplotlib draws it in the rest."""
