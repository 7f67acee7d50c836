"""Reward models, the policy optimiser and the loop that joins them. Knows no arms."""
