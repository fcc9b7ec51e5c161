"""Detection and signal from ion energetics: the model that ships."""
