"""Bags in and out, and the way from a bag to a demonstration."""
