"""The one way each kind of sample is decoded, for fitting and for serving."""
