"""What tables of release and of plasma levels share: each value's batch, time and conditions."""
