"""The learners that only the papers' kinds of model use."""
