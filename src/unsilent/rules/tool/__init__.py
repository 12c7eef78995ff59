"""Bad arguments to a tool, and results that are not what they seem."""
