"""From a training set to a model, with its errors on runs that it has not seen."""
