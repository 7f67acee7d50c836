"""Run folders, and the evaluation of the policies in them. Needs no torch."""
