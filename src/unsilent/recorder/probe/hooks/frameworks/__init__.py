"""A file or folder for each framework, under the name that programs import it by.

Its `install()` is called as that import begins, and says with `when_imported` what to do once each module has run.
"""
