"""The published data sets: where they come from, and each one as recipes and release."""
