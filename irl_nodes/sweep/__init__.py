"""Many training runs at once, on this computer's cores or on a Ray cluster."""
