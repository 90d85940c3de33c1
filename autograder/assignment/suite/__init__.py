"""An existing unittest or pytest suite, used as it is."""
