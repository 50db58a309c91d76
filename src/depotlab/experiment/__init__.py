"""What was made, set and measured."""
