"""Named features φ and their discounted expectations μ."""
