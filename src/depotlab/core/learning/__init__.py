"""General tools for learning from a table, which the model, the sensor and the papers share."""
