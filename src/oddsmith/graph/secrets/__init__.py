"""Games with secret fields, solved on the graph in which nothing is hidden."""
