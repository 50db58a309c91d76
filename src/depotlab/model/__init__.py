"""The release model: predicting, training, evaluating and explaining."""
