"""How long jobs will take: their sizes, typical rates, and the pace of those that have run."""
