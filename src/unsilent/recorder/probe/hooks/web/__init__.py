"""Each request to a web service is a run."""
